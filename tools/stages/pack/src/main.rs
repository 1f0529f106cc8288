//! The packer stage.

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use cukiln_formats::limits;
use cukiln_io::files;
use cukiln_io::modules;
use cukiln_packaging::pack;
use cukiln_plumbing::report;

/// Packs a crate's images into an .oxart bundle and a manifest.
#[derive(Parser)]
#[command(name = "cukiln-pack", version)]
struct Arguments {
    /// The crate id
    #[arg(long)]
    name: String,
    /// An image from `cukiln-finalize`
    #[arg(long, value_name = "FILE")]
    image: Vec<PathBuf>,
    /// The record of each --image, in the same order
    #[arg(long, value_name = "FILE")]
    record: Vec<PathBuf>,
    /// A .ptx, .ll or .ltoir file, with its sidecars beside it, to finalize when the program loads it
    #[arg(long, value_name = "FILE")]
    deferred: Vec<PathBuf>,
    /// Where to write the bundle, which is empty where no image has a kernel
    #[arg(long, value_name = "FILE")]
    bundle: PathBuf,
    /// Where to write the manifest
    #[arg(long, value_name = "FILE")]
    manifest: PathBuf,
}

fn run(arguments: Arguments) -> Result<(), Box<dyn Error>> {
    if arguments.image.len() != arguments.record.len() {
        return Err("each --image needs one --record".into());
    }
    let mut images = Vec::new();
    for (image, record) in arguments.image.iter().zip(&arguments.record) {
        images.push((files::read_within(image, limits::MODULE)?, files::read_json(record)?));
    }
    let deferred: Vec<_> =
        arguments.deferred.iter().map(modules::read).collect::<Result<_, _>>()?;
    let (oxart, manifest) = pack::pack(&arguments.name, images, &deferred)?;
    files::write_atomic(arguments.bundle, &oxart)?;
    Ok(files::write_json(arguments.manifest, &manifest)?)
}

fn main() -> ExitCode {
    report::exit_on_error(run(Arguments::parse()))
}
