//! `cargo cukiln profile` and `sanitize`, which run a program under one of NVIDIA's tools.

use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;

use crate::Result;
use crate::cargo::{self, Build};
use crate::options::Options;

/// The arguments of both commands.
#[derive(clap::Args)]
pub struct Arguments {
    /// An argument for the tool, such as --kernel-name=step; it may be repeated
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    tool_arg: Vec<String>,
    #[command(flatten)]
    options: Options,
}

/// Nsight Compute, on the code of a build with no line info.
pub fn profile(mut arguments: Arguments) -> Result {
    arguments.options.no_panic_reports = true;
    run_under("ncu", "nsight-compute", arguments)
}

/// A fault that the tool finds fails the command, unless the user says how it should.
pub fn sanitize(mut arguments: Arguments) -> Result {
    if !arguments.tool_arg.iter().any(|it| it.starts_with("--error-exitcode")) {
        arguments.tool_arg.push("--error-exitcode=1".to_owned());
    }
    run_under("compute-sanitizer", "cuda-sanitizer-api", arguments)
}

/// On `PATH`, or else in an installed toolkit.
fn find(tool: &str) -> Option<PathBuf> {
    let toolkit = env::var_os("CUDA_HOME").map_or("/usr/local/cuda".into(), PathBuf::from);
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path)
        .chain([toolkit.join("bin")])
        .map(|it| it.join(tool))
        .find(|it| it.is_file())
}

fn run_under(
    tool: &str,
    conda_package: &str,
    Arguments { tool_arg, mut options }: Arguments,
) -> Result {
    let program = find(tool).ok_or_else(|| {
        format!(
            "{tool} is neither on PATH nor in $CUDA_HOME/bin; it comes with NVIDIA's CUDA toolkit, and as \
             {conda_package} from conda-forge"
        )
    })?;
    options.line_info = true;
    let build = Build::prepare("run", options)?;
    // A JSON array of strings is a TOML array too.
    let runner = Vec::from_iter(
        [serde_json::to_value(program)?].into_iter().chain(tool_arg.into_iter().map(Into::into)),
    );
    let setting =
        format!("target.{}.runner={}", build.settings.rust.host, serde_json::to_string(&runner)?);
    let mut cargo = build.command(&["--config", &setting])?;
    // On the CPU executor the tool would see nothing, and report no fault.
    cargo.env(
        "CUKILN_DEVICE",
        env::var_os("CUKILN_DEVICE").unwrap_or_else(|| OsString::from("gpu")),
    );
    Err(cargo::Error::Start(cargo.exec()).into())
}
