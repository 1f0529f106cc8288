//! `cukiln explain`, which a build system runs between the finalizer and the packer.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use cukiln_finalizer::{Tool, Toolkit};
use cukiln_formats::stage::Complaints;
use cukiln_io::files;

use super::{Build, Image, Message, Trouble, explain, merge, without_repeats};
use crate::{Result, output};

/// The arguments of `cukiln explain`.
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: cukiln_codegen::Inputs,
    /// How many shards `extract` wrote, unless it chose
    #[arg(long)]
    shards: Option<NonZeroUsize>,
    /// Whether `lower` had this option
    #[arg(long)]
    no_fma: bool,
    /// NVIDIA's libdevice
    #[arg(long)]
    libdevice: PathBuf,
    /// The nvJitLink library
    #[arg(long)]
    nvjitlink: PathBuf,
    /// NVIDIA's assembler
    #[arg(long)]
    ptxas: Option<PathBuf>,
    /// A shard's number, the archs that it was lowered and assembled for, and what a stage wrote of it
    #[arg(long, num_args = 4, value_names = ["SHARD", "SOURCE", "ARCH", "FILE"])]
    complaints: Vec<String>,
    /// An empty file to write if there is no error
    #[arg(long)]
    stamp: PathBuf,
}

/// Prints each complaint at the user's line, and fails if one is an error.
pub fn run(arguments: Arguments) -> Result {
    let mut troubles = Vec::new();
    for [shard, source, arch, file] in arguments.complaints.as_chunks().0 {
        let complaints: Complaints = files::read_json(file)?;
        if !complaints.is_empty() {
            let image =
                Image { shard: shard.parse()?, source: source.parse()?, arch: arch.parse()? };
            troubles.push(Trouble { image: Some(image), complaints });
        }
    }
    let tools = [(Tool::Libdevice, arguments.libdevice), (Tool::NvJitLink, arguments.nvjitlink)];
    let ptxas = arguments.ptxas.map(|path| (Tool::Ptxas, path));
    let toolkit = Toolkit::from_paths(tools.into_iter().chain(ptxas));
    let (llvm, request) = arguments.inputs.into_request(arguments.shards.map(NonZeroUsize::get))?;
    let build = Build { llvm: &llvm, request, fma: !arguments.no_fma, toolkit: Some(&toolkit) };
    show(&explain(build, &troubles))?;
    Ok(files::write_atomic(arguments.stamp, b"")?)
}

/// Prints the stages' complaints in their own words, and fails if one is an error.
pub fn run_untraced(files: &[PathBuf]) -> Result {
    let mut messages = Vec::new();
    for file in files {
        messages.extend(merge(Vec::new(), &files::read_json(file)?));
    }
    show(&without_repeats(messages))
}

fn show(messages: &[Message]) -> Result {
    messages.iter().for_each(|message| eprintln!("{}\n", message.render()));
    match messages.iter().filter(|message| message.is_error).count() {
        0 => Ok(()),
        count => Err(format!("{} in device code", output::count(count, "problem")).into()),
    }
}
