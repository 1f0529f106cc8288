//! `cukiln check`: a verdict for each kernel on one kind of GPU.

use std::fmt;
use std::path::PathBuf;

use cukiln_compiler::Llvm;
use cukiln_compiler::check::{Assembler, AssemblyError, Checked, Verdict, check};
use cukiln_compiler::extract::Shard;
use cukiln_finalizer::{Error, Tool, Toolkit};
use cukiln_formats::arch::{Arch, ComputeCapability, ParseError};
use cukiln_formats::stage::Complaints;
use cukiln_io::files;
use serde::Serialize;

use crate::explain::{self, Body};
use crate::{Result, output};

/// The arguments of `cukiln check`.
#[derive(clap::Args)]
pub struct Arguments {
    /// The GPU's compute capability, such as 7.5; or an arch, such as sm_90a
    #[arg(long, value_parser = parse_target)]
    pub cc: Arch,
    /// The libLLVM that `cukiln-codegen extract` used
    #[arg(long)]
    pub llvm: PathBuf,
    /// NVIDIA's libdevice; with --nvjitlink, each kernel is assembled too
    #[arg(long, requires = "nvjitlink")]
    pub libdevice: Option<PathBuf>,
    /// The nvJitLink library
    #[arg(long, requires = "libdevice")]
    pub nvjitlink: Option<PathBuf>,
    /// NVIDIA's assembler, which a build prefers to nvJitLink
    #[arg(long, requires = "nvjitlink")]
    pub ptxas: Option<PathBuf>,
    /// A shard's bitcode, from `cukiln-codegen extract`
    #[arg(long = "shard", required = true)]
    pub shards: Vec<PathBuf>,
    /// A shard's kernel list, in the same order
    #[arg(long, required = true)]
    pub shard_kernels: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

/// Reads the value of `--cc`.
pub fn parse_target(text: &str) -> std::result::Result<Arch, ParseError> {
    let as_arch = text.parse().map(Arch::to_real);
    as_arch.or_else(|_| text.parse::<ComputeCapability>().map(Arch::real))
}

#[derive(Default, Serialize)]
struct Totals {
    clean: usize,
    caveat: usize,
    refused: usize,
    tool_error: usize,
}

#[derive(Serialize)]
struct Report {
    arch: Arch,
    kernels: Vec<Checked>,
    totals: Totals,
    checked: Vec<&'static str>,
    not_checked: Vec<String>,
}

/// Prints the verdicts, and fails if a kernel is refused or could not be checked.
pub fn run(arguments: &Arguments) -> Result {
    let Arguments { cc: arch, shards, shard_kernels, .. } = arguments;
    if shards.len() != shard_kernels.len() {
        return Err("give one --shard-kernels for each --shard".into());
    }
    let llvm = Llvm::load(&arguments.llvm)?;
    let toolkit = arguments.nvjitlink.clone().map(|path| {
        let ptxas = arguments.ptxas.clone().map(|path| (Tool::Ptxas, path));
        Toolkit::from_paths([(Tool::NvJitLink, path)].into_iter().chain(ptxas))
    });
    let libdevice = arguments.libdevice.as_ref().map(files::read).transpose()?.unwrap_or_default();
    let usable = match &toolkit {
        None => Err("no CUDA toolkit was given".to_owned()),
        Some(toolkit) if !toolkit.archs()?.iter().any(|known| known.cc == arch.cc) => {
            Err(format!("this CUDA toolkit has no {arch}"))
        }
        Some(toolkit) => Ok(toolkit),
    };
    let shards = shards.iter().zip(shard_kernels).map(|(bitcode, list)| Shard::read(bitcode, list));
    let shards = &shards.collect::<std::result::Result<Vec<_>, _>>()?;
    let mut kernels = Vec::new();
    for shard in shards {
        let assemble =
            usable.as_ref().ok().map(|toolkit| |ptx: &str| assemble(toolkit, *arch, shard, ptx));
        let assembler =
            assemble.as_ref().map(|assemble| Assembler { libdevice: &libdevice, assemble });
        kernels.extend(check(&llvm, shard, *arch, assembler.as_ref())?);
    }
    kernels.sort_by(|a, b| a.kernel.cmp(&b.kernel));
    let report = Report::new(*arch, kernels, usable.as_ref().err());
    output::print(&report, arguments.json)?;
    match report.totals.refused + report.totals.tool_error {
        0 => Ok(()),
        failed => {
            Err(format!("{} did not pass for {arch}", output::count(failed, "kernel")).into())
        }
    }
}

/// Assembles `ptx`, and tells a rejection of the code from a failure of the tool.
fn assemble(
    toolkit: &Toolkit,
    arch: Arch,
    shard: &Shard,
    ptx: &str,
) -> std::result::Result<(), AssemblyError> {
    let remarks = || explain::remarks(toolkit, arch, shard, ptx).unwrap_or_default();
    let rejected = |words: String| {
        let place = remarks().into_iter().find_map(|(message, _)| match message.body {
            Body::Traced(finding) if message.is_error => finding.place,
            _ => None,
        });
        AssemblyError::Rejected(words, place)
    };
    match cukiln_finalizer::assemble(toolkit, arch, ptx, &shard.kernels.kernels) {
        Ok(finalized) if finalized.warnings.is_empty() => Ok(()),
        Ok(finalized) => {
            let complaints = Complaints::warned(finalized.warnings);
            let messages = explain::merge(remarks(), &complaints);
            messages.iter().for_each(|message| eprintln!("{}\n", message.render()));
            Ok(())
        }
        // A CUDA C++ or PTX function that the kernel calls is not among the inputs here, so this
        // says nothing of the kernel.
        Err(error) if error.is_undefined_reference() => Err(AssemblyError::Tool(error.to_string())),
        Err(Error::ToolFailed { log, .. }) => Err(rejected(log.trim().to_owned())),
        Err(error) if error.is_rejection() => Err(rejected(error.to_string())),
        Err(error) => Err(AssemblyError::Tool(error.to_string())),
    }
}

impl Report {
    fn new(arch: Arch, kernels: Vec<Checked>, why_not_assembled: Option<&String>) -> Self {
        let mut totals = Totals::default();
        for kernel in &kernels {
            *match kernel.verdict {
                Verdict::Clean => &mut totals.clean,
                Verdict::Caveat => &mut totals.caveat,
                Verdict::Refused => &mut totals.refused,
                Verdict::ToolError => &mut totals.tool_error,
            } += 1;
        }
        let mut checked = vec![
            "host-only code",
            "instruction availability",
            "needs_cc claims",
            "static shared memory",
            "constant memory",
            "argument size",
            "launch bounds",
            "barriers under thread-dependent branches",
        ];
        let mut not_checked = ["dynamic shared memory", "register use", "data races", "warp masks"]
            .map(str::to_owned)
            .to_vec();
        match why_not_assembled {
            None => checked.push("assembly, inline PTX included"),
            Some(reason) => not_checked.insert(
                0,
                format!("assembly, and so inline PTX beyond its declared floor ({reason})"),
            ),
        }
        Self { arch, kernels, totals, checked, not_checked }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row = |kernel: &Checked| [kernel.verdict.to_string(), kernel.kernel.clone()];
        output::table(f, "", self.kernels.iter().map(row))?;
        for Checked { verdict, findings, .. } in &self.kernels {
            for finding in findings {
                writeln!(f, "\n{}", finding.render(*verdict != Verdict::Caveat))?;
            }
        }
        let Totals { clean, caveat, refused, tool_error } = self.totals;
        writeln!(
            f,
            "\n{}: {clean} clean, {caveat} caveat, {refused} refused, {tool_error} tool error",
            self.arch
        )?;
        writeln!(f, "checked: {}", self.checked.join("; "))?;
        writeln!(f, "not checked: {}", self.not_checked.join("; "))
    }
}
