//! The sidecar stage.

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use cukiln_formats::arch::Arch;
use cukiln_io::files;
use cukiln_packaging::sidecar;

/// Writes the .options, .kernels and .target files of a PTX module.
#[derive(Parser)]
#[command(name = "cukiln-sidecar", version)]
struct Arguments {
    /// What `cukiln-codegen lower` recorded; the expected kernels come from here
    #[arg(long, value_name = "FILE")]
    lowered: PathBuf,
    /// The arch that the module will be finalized for, such as sm_86
    #[arg(long)]
    arch: Arch,
    /// The module, whose folder and stem the sidecars share; it is not read
    #[arg(long, value_name = "FILE")]
    module: PathBuf,
    /// Copy this file to --module first
    #[arg(long, value_name = "FILE")]
    copy_from: Option<PathBuf>,
}

fn run(arguments: Arguments) -> Result<(), Box<dyn Error>> {
    let lowered = files::read_json(arguments.lowered)?;
    if let Some(original) = arguments.copy_from {
        files::write_atomic(&arguments.module, &files::read(original)?)?;
    }
    Ok(sidecar::write_for(&arguments.module, &lowered, arguments.arch)?)
}

fn main() -> ExitCode {
    cukiln_worker::main(run)
}
