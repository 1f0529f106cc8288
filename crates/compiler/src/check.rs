//! Says of each kernel whether it can run on a GPU, without failing at the first that cannot.

use cukiln_formats::arch::Arch;
use cukiln_formats::claim::Claim;
use cukiln_formats::stage::{Kernel, Place};
use serde::Serialize;

use crate::analysis::divergence::{functions_from, has_divergent_barrier};
use crate::analysis::intrinsics::is_meeting;
use crate::analysis::references::References;
use crate::crash::Task;
use crate::error::Error;
use crate::finding::Finding;
use crate::llvm::{Context, Llvm};
use crate::lower::{Code, Inspection, Job, Runner};
use crate::shard::Shard;
use crate::target::Limits;

/// How a kernel fares, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Nothing that was checked stands in its way.
    Clean,
    /// It builds, but may not behave.
    Caveat,
    /// It cannot run there.
    Refused,
    /// A tool failed, so nothing is known.
    ToolError,
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Clean => "clean",
            Self::Caveat => "caveat",
            Self::Refused => "refused",
            Self::ToolError => "tool error",
        })
    }
}

/// One kernel's verdict.
#[derive(Debug, Serialize)]
pub struct Checked {
    /// Its Rust name.
    pub kernel: String,
    /// Its symbol.
    pub entry: String,
    /// The worst that was found.
    pub verdict: Verdict,
    /// Why it is not clean.
    pub findings: Vec<Finding>,
}

/// Why PTX did not assemble.
pub enum AssemblyError {
    /// The assembler rejected it, with these words, and perhaps at this line of the user's.
    Rejected(String, Option<Place>),
    /// The assembler could not be run.
    Tool(String),
}

/// What lets the check assemble too.
pub struct Assembler<'a> {
    /// The bitcode of libdevice.
    pub libdevice: &'a [u8],
    /// Assembles a PTX module.
    pub assemble: &'a dyn Fn(&str) -> Result<(), AssemblyError>,
}

/// Checks each kernel of a shard for `arch`.
pub fn check(
    llvm: &Llvm,
    shard: &Shard,
    arch: Arch,
    assembler: Option<&Assembler<'_>>,
) -> Result<Vec<Checked>, Error> {
    Limits::of(arch)?;
    let libdevice = assembler.map(|assembler| assembler.libdevice);
    let (kernels, omitted) = shard.partition(arch);
    let mut all =
        check_together(Job { libdevice, ..Job::new(llvm, shard, arch, &kernels) }, assembler);
    all.extend(omitted.iter().map(|kernel| {
        let floor = kernel.needs_cc.unwrap_or(Claim::of(arch));
        failed(
            kernel,
            Verdict::Refused,
            format!("declares needs_cc {floor}"),
            "builds for archs that do not meet that leave it out on purpose",
        )
    }));
    all.iter_mut().flat_map(|it| &mut it.findings).for_each(|finding| shard.locate(finding));
    all.sort_by(|a, b| a.kernel.cmp(&b.kernel));
    Ok(all)
}

impl Checked {
    fn new(kernel: &Kernel, verdict: Verdict, findings: Vec<Finding>) -> Self {
        Self { kernel: kernel.name.clone(), entry: kernel.entry.clone(), verdict, findings }
    }
}

fn failed(kernel: &Kernel, verdict: Verdict, problem: String, help: &str) -> Checked {
    Checked::new(kernel, verdict, vec![Finding::new(&kernel.name, problem, help)])
}

/// A tool's failure names no kernel, so a batch that fails is halved until it does.
fn check_together(job: Job<'_>, assembler: Option<&Assembler<'_>>) -> Vec<Checked> {
    let (verdict, place, problem, help) = match try_together(job, assembler) {
        Ok(checked) => return checked,
        Err(AssemblyError::Rejected(log, place)) => (
            Verdict::Refused,
            place,
            format!("was rejected by the assembler: {log}"),
            "check its inline PTX, and the needs_cc that it declares",
        ),
        Err(AssemblyError::Tool(message)) => (
            Verdict::ToolError,
            None,
            format!("could not be checked: {message}"),
            "this says nothing of the kernel itself",
        ),
    };
    match job.kernels {
        [] => Vec::new(),
        [only] => {
            let finding = Finding { place, ..Finding::new(&only.name, problem, help) };
            vec![Checked::new(only, verdict, vec![finding])]
        }
        all => all
            .chunks(all.len().div_ceil(2))
            .flat_map(|kernels| check_together(Job { kernels, ..job }, assembler))
            .collect(),
    }
}

fn try_together(
    job: Job<'_>,
    assembler: Option<&Assembler<'_>>,
) -> Result<Vec<Checked>, AssemblyError> {
    let tool_error = |error: Error| AssemblyError::Tool(error.to_string());
    let context = Context::new(job.llvm);
    let task = Task::lowering(job.llvm, job.kernels, job.arch);
    let inspection = Inspection::default();
    let mut runner = Runner::new(&inspection);
    let mut code = task.run(|| runner.check(job, &context, job.kernels)).map_err(tool_error)?;
    let refusals = std::mem::take(&mut code.findings);

    if !refusals.is_empty() {
        // The back end fails on a refused kernel, so the others go through it again without those.
        let (mut checked, mut others) = (Vec::new(), Vec::new());
        for kernel in job.kernels {
            let own: Vec<_> =
                refusals.iter().filter(|finding| finding.kernel == kernel.name).cloned().collect();
            if own.is_empty() {
                others.push(kernel.clone())
            } else {
                checked.push(Checked::new(kernel, Verdict::Refused, own))
            }
        }
        checked.extend(check_together(Job { kernels: &others, ..job }, assembler));
        return Ok(checked);
    }

    let checked = task.run(|| Ok(clean_or_caveat(&code))).map_err(tool_error)?;
    let ptx = task.run(|| runner.finish(&mut code)).map_err(tool_error)?;
    assembler.map_or(Ok(()), |assembler| (assembler.assemble)(&ptx))?;
    Ok(checked)
}

fn clean_or_caveat(code: &Code<'_>) -> Vec<Checked> {
    let references = References::of(&code.module);
    let verdict = |(kernel, entry)| {
        if functions_from(entry, &references).flat_map(|it| it.instructions()).any(is_meeting) {
            let problem = "checks at run time that its threads agree on each phase and collective, which takes a second barrier".to_owned();
            let help = "to have that proved instead, call them under no branch that depends on the thread, and in functions that are inlined";
            return failed(kernel, Verdict::Caveat, problem, help);
        }
        if !has_divergent_barrier(entry, &references) {
            return Checked::new(kernel, Verdict::Clean, Vec::new());
        }
        let problem = "has a barrier under a branch that depends on the thread".to_owned();
        let help = "every thread of a block must reach each sync_threads; the CPU executor checks a given launch";
        failed(kernel, Verdict::Caveat, problem, help)
    };
    code.entries().map(verdict).collect()
}
