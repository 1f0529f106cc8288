//! The subcommands of `cukiln-codegen`, which `cargo cukiln` shares. This API is not stable.

use std::error::Error;
use std::path::PathBuf;

use clap::{Args, Parser};
use cukiln_compiler::extract::{self, Shard};
use cukiln_compiler::{Llvm, lower};
use cukiln_formats::arch::{Arch, ComputeCapability};
use cukiln_io::files;

/// Lifts Rust kernels out of host bitcode and lowers them to PTX.
#[derive(Parser)]
#[command(version)]
pub enum Command {
    /// Find a crate's kernels, and write what they reach in a form that host edits do not change.
    Extract(Extract),
    /// Check one shard against an arch, optimise it and write PTX.
    Lower(Lower),
}

/// The arguments of `extract`.
#[derive(Args)]
pub struct Extract {
    /// The libLLVM of the rustc that wrote the bitcode.
    #[arg(long)]
    llvm: PathBuf,
    /// What `cukiln-digest` wrote for that library.
    #[arg(long, hide = true)]
    llvm_digest: Option<PathBuf>,
    /// The crate's bitcode from the device pass.
    #[arg(long)]
    crate_bitcode: PathBuf,
    /// The bitcode of a crate that it depends on, directly or not.
    #[arg(long = "dep")]
    dependencies: Vec<PathBuf>,
    /// An rlib of the standard library.
    #[arg(long)]
    std: Vec<PathBuf>,
    /// Keep source locations, for profilers and panic reports.
    #[arg(long)]
    line_info: bool,
    /// The compute capability, such as 8.0, that each kernel needs unless it declares its own.
    #[arg(long)]
    needs_cc: Option<ComputeCapability>,
    /// A crate, besides this one and cukiln, whose `a * b + c` may be fused; `*` means all.
    #[arg(long, value_name = "CRATE")]
    fuse: Vec<String>,
    /// Where to write the ids of the kernels and globals.
    #[arg(long)]
    instances: PathBuf,
    /// Where to write a shard's bitcode. Give it once for each shard.
    #[arg(long = "shard", required = true)]
    shards: Vec<PathBuf>,
    /// Where to write a shard's kernel list, in the same order.
    #[arg(long, required = true)]
    shard_kernels: Vec<PathBuf>,
}

/// The arguments of `lower`.
#[derive(Args)]
pub struct Lower {
    /// The libLLVM that `extract` used.
    #[arg(long)]
    llvm: PathBuf,
    /// NVIDIA's libdevice bitcode.
    #[arg(long)]
    libdevice: PathBuf,
    /// The arch, such as compute_80.
    #[arg(long)]
    arch: Arch,
    /// Round every product, instead of fusing it with a sum.
    #[arg(long)]
    no_fma: bool,
    /// A shard's bitcode.
    #[arg(long)]
    shard: PathBuf,
    /// Its kernel list.
    #[arg(long)]
    shard_kernels: PathBuf,
    /// Where to write the PTX.
    #[arg(long)]
    ptx: PathBuf,
    /// Where to write what the later stages need to know of it.
    #[arg(long)]
    lowered: PathBuf,
    /// A folder to write the LLVM IR to: `before.ll`, `after.ll` and `final.ll`.
    #[arg(long)]
    dump_ir: Option<PathBuf>,
}

impl Extract {
    fn run(self) -> Result<(), Box<dyn Error>> {
        let Self { crate_bitcode, dependencies, std, line_info, needs_cc, fuse, .. } = self;
        let shards = self.shards.len();
        if self.shard_kernels.len() != shards {
            return Err("give one --shard-kernels for each --shard".into());
        }
        let llvm_digest = self.llvm_digest.map(files::read_text).transpose()?;
        let request = extract::Request {
            crate_bitcode,
            dependencies,
            std,
            line_info,
            needs_cc,
            fuse,
            shards,
            llvm_digest,
        };
        let extracted = extract::extract(&Llvm::load(&self.llvm)?, &request)?;
        for (shard, (bitcode, kernels)) in
            extracted.shards.iter().zip(self.shards.iter().zip(&self.shard_kernels))
        {
            files::write_atomic(bitcode, &shard.bitcode)?;
            files::write_json(kernels, &shard.kernels)?;
        }
        Ok(files::write_json(&self.instances, &extracted.instances)?)
    }
}

impl Lower {
    fn run(self) -> Result<(), Box<dyn Error>> {
        let Self { arch, libdevice, dump_ir, .. } = self;
        let shard = Shard::read(&self.shard, &self.shard_kernels)?;
        let options = lower::Options { arch, fma: !self.no_fma, libdevice, dump_ir };
        let output = lower::lower(&Llvm::load(&self.llvm)?, &shard, &options)?;
        files::write_atomic(&self.ptx, output.ptx.as_bytes())?;
        Ok(files::write_json(&self.lowered, &output.lowered)?)
    }
}

impl Command {
    /// Runs the stage.
    pub fn run(self) -> Result<(), Box<dyn Error>> {
        match self {
            Self::Extract(extract) => extract.run(),
            Self::Lower(lower) => lower.run(),
        }
    }
}
