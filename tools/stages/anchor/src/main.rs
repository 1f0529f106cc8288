//! The anchor stage.

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use cukiln_formats::manifest::Manifest;
use cukiln_formats::stage::Instances;
use cukiln_io::files;
use cukiln_packaging::anchor;
use cukiln_plumbing::report;

/// Wraps a bundle in an ELF object that defines its crate's anchor symbol.
#[derive(Parser)]
#[command(name = "cukiln-anchor", version)]
struct Arguments {
    /// The bundle from `cukiln-pack`
    #[arg(long, value_name = "FILE")]
    bundle: PathBuf,
    /// The manifest from `cukiln-pack`; its name is the crate id
    #[arg(long, value_name = "FILE")]
    manifest: PathBuf,
    /// The ids from `cukiln-codegen extract`, for a Rust crate
    #[arg(long, value_name = "FILE")]
    instances: Option<PathBuf>,
    /// Where to write the object
    #[arg(long, value_name = "FILE", required_unless_present = "archive")]
    output: Option<PathBuf>,
    /// Where to write a static library whose one member is the object
    #[arg(long, value_name = "FILE")]
    archive: Option<PathBuf>,
}

fn run(arguments: Arguments) -> Result<(), Box<dyn Error>> {
    let manifest: Manifest = files::read_json(arguments.manifest)?;
    let instances: Option<Instances> = arguments.instances.map(files::read_json).transpose()?;
    let object = anchor::object(&files::read(arguments.bundle)?, &manifest, instances.as_ref())?;
    if let Some(path) = arguments.output {
        files::write_atomic(path, &object)?;
    }
    if let Some(path) = arguments.archive {
        files::write_atomic(path, &anchor::archive(&object, &manifest.name))?;
    }
    Ok(())
}

fn main() -> ExitCode {
    report::exit_on_error(run(Arguments::parse()))
}
