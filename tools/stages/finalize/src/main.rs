//! The finalizer stage.

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use cukiln_finalizer::{Finalized, Link, Tool, Toolkit, finalize};
use cukiln_formats::arch::Arch;
use cukiln_formats::stage::{Cliff, Complaints};
use cukiln_formats::{limits, sidecar};
use cukiln_io::files;
use cukiln_io::modules;
use cukiln_plumbing::report::{describe, list};

/// Links device code to a cubin or PTX, and fails unless every expected kernel is in it.
#[derive(Parser)]
#[command(name = "cukiln-finalize", version)]
struct Arguments {
    /// libnvJitLink, for all that ptxas does not take
    #[arg(long, value_name = "FILE", required_unless_present = "ptxas")]
    nvjitlink: Option<PathBuf>,
    /// What `cukiln-digest` wrote for that library
    #[arg(long, hide = true)]
    nvjitlink_digest: Option<PathBuf>,
    /// NVIDIA's assembler, for .ptx and .cu inputs that need no link
    #[arg(long, value_name = "FILE")]
    ptxas: Option<PathBuf>,
    /// What `cukiln-digest` wrote for that program
    #[arg(long, hide = true)]
    ptxas_digest: Option<PathBuf>,
    /// libnvvm, for .ll inputs
    #[arg(long, value_name = "FILE")]
    nvvm: Option<PathBuf>,
    /// libdevice.10.bc, for .ll inputs
    #[arg(long, value_name = "FILE")]
    libdevice: Option<PathBuf>,
    /// libnvrtc, with libnvrtc-builtins beside it, for .cu inputs; CUDA's headers are found from there
    #[arg(long, value_name = "FILE")]
    nvrtc: Option<PathBuf>,
    /// A header that a .cu input reads; its digest is recorded
    #[arg(long, value_name = "FILE")]
    header: Vec<PathBuf>,
    /// Where #include looks after the source's own folder
    #[arg(long, value_name = "DIR")]
    include_dir: Vec<PathBuf>,
    /// A macro for every .cu input
    #[arg(short = 'D', long, value_name = "NAME[=VALUE]")]
    define: Vec<String>,
    /// Keep products and sums apart, whatever the .options sidecars allow
    #[arg(long)]
    no_fma: bool,
    /// Keep line tables, whatever the .options sidecars ask for
    #[arg(long)]
    line_info: bool,
    /// sm_NN for a cubin, compute_NN for PTX
    #[arg(long)]
    arch: Arch,
    /// What `cukiln-codegen lower` recorded; each entry's parameters must match its signature
    #[arg(long, value_name = "FILE")]
    lowered: Option<PathBuf>,
    /// Where to write the image
    #[arg(long, value_name = "FILE")]
    output: PathBuf,
    /// Where to write what `cukiln-pack` needs to know of the image
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// For the build rules: write warnings, or a rejection, here for `cukiln explain`, and succeed
    #[arg(long, hide = true)]
    complaints: Option<PathBuf>,
    /// .ptx, .ll, .ltoir, .cubin, .fatbin or .cu files, each with its sidecars beside it
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
}

fn given(
    files: impl IntoIterator<Item = (Tool, Option<PathBuf>)>,
) -> impl Iterator<Item = (Tool, PathBuf)> {
    files.into_iter().filter_map(|(tool, path)| Some((tool, path?)))
}

/// Prints the warnings, where no later step will, and fails for a denied cliff.
fn report(finalized: &Finalized) -> Result<(), String> {
    let text =
        |it: &Cliff| format!("kernel `{}` {}\nhelp: {}", it.kernel, it.loss.problem(), it.help());
    let (denied, warned): (Vec<_>, Vec<_>) = finalized.cliffs.iter().partition(|it| it.is_denied);
    let warnings = finalized.warnings.iter().cloned().chain(warned.into_iter().map(text));
    warnings.for_each(|it| cukiln_worker::warn(&it));
    let errors: Vec<_> = denied.into_iter().map(text).collect();
    if errors.is_empty() { Ok(()) } else { Err(errors.join("\n")) }
}

fn run(arguments: Arguments) -> Result<(), Box<dyn Error>> {
    let paths = [
        (Tool::NvJitLink, arguments.nvjitlink),
        (Tool::Ptxas, arguments.ptxas),
        (Tool::Nvvm, arguments.nvvm),
        (Tool::Libdevice, arguments.libdevice),
        (Tool::Nvrtc, arguments.nvrtc),
    ];
    let digests =
        [(Tool::NvJitLink, arguments.nvjitlink_digest), (Tool::Ptxas, arguments.ptxas_digest)];
    let toolkit = Toolkit::from_paths(given(paths));
    let digests = given(digests)
        .map(|(tool, path)| files::read_text_within(path, limits::ARGUMENTS).map(|it| (tool, it)));
    let modules = arguments.inputs.iter().map(modules::read).collect::<Result<_, _>>()?;
    let link = Link {
        options: sidecar::options(!arguments.no_fma, arguments.line_info),
        headers: arguments.header,
        include_dirs: arguments.include_dir,
        defines: arguments.define,
        lowered: arguments.lowered.map(files::read_json).transpose()?,
        tool_digests: digests.collect::<Result<_, _>>()?,
        ..Link::new(arguments.arch, modules)
    };
    let crashed = |signal: &str| {
        let inputs = list(arguments.inputs.iter().map(|path| path.display()));
        format!(
            "the link of {inputs} died of {signal}\n\
             help: NVIDIA's libraries may do so on IR with a very long chain of types or metadata"
        )
    };
    let result = cukiln_worker::explain_signals(crashed, || finalize(&toolkit, None, &link));
    let finalized = match (result, arguments.complaints) {
        (Ok(finalized), Some(path)) => {
            files::write_json(path, &finalized.complaints())?;
            finalized
        }
        (Err(error), Some(path)) if error.is_rejection() => {
            let mut outputs = arguments.record.iter().chain([&arguments.output]);
            outputs.try_for_each(|output| files::write_atomic(output, b""))?;
            return Ok(files::write_json(path, &Complaints::failed(describe(&error)))?);
        }
        (result, _) => {
            let finalized = result?;
            report(&finalized)?;
            finalized
        }
    };
    files::write_atomic(arguments.output, &finalized.bytes)?;
    if let Some(path) = arguments.record {
        files::write_json(path, &link.record(finalized.image))?;
    }
    Ok(())
}

fn main() -> ExitCode {
    cukiln_worker::main(run)
}
