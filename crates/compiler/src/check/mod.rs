//! Says of each kernel whether it can run on a GPU, without failing at the first that cannot.

mod divergence;

use cukiln_formats::arch::Arch;
use cukiln_formats::stage::Kernel;
use serde::Serialize;

use crate::crash::Task;
use crate::extract::Shard;
use crate::llvm::Context;
use crate::lower::pipeline::Job;
use crate::lower::{false_claims, partition};
use crate::{Error, Finding, Llvm};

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
    /// The assembler rejected it, with this log.
    Rejected(String),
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
    crate::target::Limits::of(arch)?;
    let libdevice = assembler.map(|assembler| assembler.libdevice);
    let (kernels, omitted) = partition(shard, arch);
    let mut all =
        check_together(Job { libdevice, ..Job::new(llvm, shard, arch, &kernels) }, assembler);
    all.extend(omitted.iter().map(|kernel| {
        let floor = kernel.needs_cc.unwrap_or(arch.cc);
        failed(
            kernel,
            Verdict::Refused,
            format!("declares needs_cc {floor}"),
            "builds for older archs leave it out on purpose",
        )
    }));
    all.sort_by(|a, b| a.kernel.cmp(&b.kernel));
    Ok(all)
}

fn failed(kernel: &Kernel, verdict: Verdict, problem: String, help: &str) -> Checked {
    let finding = Finding {
        kernel: kernel.name.clone(),
        problem,
        call_path: Vec::new(),
        help: help.to_owned(),
    };
    Checked {
        kernel: kernel.name.clone(),
        entry: kernel.entry.clone(),
        verdict,
        findings: vec![finding],
    }
}

/// A tool's failure names no kernel, so a batch that fails is halved until it does.
fn check_together(job: Job<'_>, assembler: Option<&Assembler<'_>>) -> Vec<Checked> {
    let (verdict, problem, help) = match try_together(job, assembler) {
        Ok(checked) => return checked,
        Err(AssemblyError::Rejected(log)) => (
            Verdict::Refused,
            format!("was rejected by the assembler: {log}"),
            "check its inline PTX, and the needs_cc that it declares",
        ),
        Err(AssemblyError::Tool(message)) => (
            Verdict::ToolError,
            format!("could not be checked: {message}"),
            "this says nothing of the kernel itself",
        ),
    };
    match job.kernels {
        [] => Vec::new(),
        [only] => vec![failed(only, verdict, problem, help)],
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
    let optimised = task.run(|| job.optimise(&context)).map_err(tool_error)?;
    let false_claims = task.run(|| false_claims(job, job.kernels)).map_err(tool_error)?;
    let refusals = [optimised.findings.clone(), false_claims].concat();
    let verdict = |kernel: &Kernel, verdict, findings| Checked {
        kernel: kernel.name.clone(),
        entry: kernel.entry.clone(),
        verdict,
        findings,
    };

    if !refusals.is_empty() {
        // The others still have to pass the back end, which they can only without these.
        let (mut checked, mut others) = (Vec::new(), Vec::new());
        for kernel in job.kernels {
            let own: Vec<_> =
                refusals.iter().filter(|finding| finding.kernel == kernel.name).cloned().collect();
            if own.is_empty() {
                others.push(kernel.clone())
            } else {
                checked.push(verdict(kernel, Verdict::Refused, own))
            }
        }
        checked.extend(check_together(Job { kernels: &others, ..job }, assembler));
        return Ok(checked);
    }

    let checked = job.kernels.iter().map(|kernel| match divergence::check(&optimised, kernel) {
        Some(caveat) => verdict(kernel, Verdict::Caveat, vec![caveat]),
        None => verdict(kernel, Verdict::Clean, Vec::new()),
    });
    let checked = task.run(|| Ok(checked.collect())).map_err(tool_error)?;
    let ptx = task.run(|| optimised.emit()).map_err(tool_error)?;
    assembler.map_or(Ok(()), |assembler| (assembler.assemble)(&ptx))?;
    Ok(checked)
}
