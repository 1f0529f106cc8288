//! The subcommands of `cukiln-codegen`, which `cargo cukiln` shares. This API is not stable.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser};
use cukiln_compiler::Llvm;
use cukiln_compiler::extract::{self, Request, Shard};
use cukiln_compiler::lower::{self, Inspection, PASSES};
use cukiln_formats::arch::Arch;
use cukiln_formats::claim::Claim;
use cukiln_formats::stage::Complaints;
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

/// What `extract` reads, and the options that shape its shards.
#[derive(Args)]
pub struct Inputs {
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
    /// With --line-info, leave a panic a bare trap, so that the code is that of a build without.
    #[arg(long)]
    no_panic_reports: bool,
    /// A crate to leave unoptimised and with its variables, for cuda-gdb; `*` means the kernel crates.
    #[arg(long = "debug-crate", value_name = "CRATE")]
    debug_crates: Vec<String>,
    /// The compute capability, such as 8.0, that each kernel needs unless it declares its own.
    #[arg(long)]
    needs_cc: Option<Claim>,
    /// A crate among those that depends on cukiln. It may fuse, and its lines are the user's.
    #[arg(long = "kernel-crate", value_name = "CRATE")]
    kernel_crates: Vec<String>,
    /// The version that messages give for a dependency which is not the user's own.
    #[arg(long, num_args = 2, value_names = ["BITCODE", "VERSION"])]
    dep_version: Vec<String>,
    /// A crate, besides those and cukiln, whose `a * b + c` may be fused; `*` means all.
    #[arg(long, value_name = "CRATE")]
    fuse: Vec<String>,
}

/// The arguments of `extract`.
#[derive(Args)]
pub struct Extract {
    #[command(flatten)]
    inputs: Inputs,
    /// Keep the user's own lines, for `cukiln check` to show. Such shards are not for a build.
    #[arg(long)]
    traced: bool,
    /// Where to write the ids of the kernels and globals.
    #[arg(long)]
    instances: PathBuf,
    /// Where to write a shard's bitcode. Give it once for each shard.
    #[arg(long = "shard", required_unless_present = "shard_dir")]
    shards: Vec<PathBuf>,
    /// Where to write a shard's kernel list, in the same order.
    #[arg(long, required_unless_present = "shard_dir")]
    shard_kernels: Vec<PathBuf>,
    /// In place of those: choose how many shards to make, and write 0.bc, 0.kernels.json and so on here.
    #[arg(long, conflicts_with_all = ["shards", "shard_kernels"])]
    shard_dir: Option<PathBuf>,
    /// Where to list the crates that the kernels reach, one a line. Each must have had a device pass.
    #[arg(long, hide = true)]
    reached: Option<PathBuf>,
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
    /// For the build rules: write a refusal here for `cukiln explain`, and succeed with no kernel.
    #[arg(long, hide = true)]
    complaints: Option<PathBuf>,
    /// A folder to write the LLVM IR to: `before.ll`, `after.ll` and `final.ll`.
    #[arg(long)]
    dump_ir: Option<PathBuf>,
    /// Also write the code there after this pass, or after `all`, and verify it.
    #[arg(long, value_name = "PASS", value_delimiter = ',', requires = "dump_ir", value_parser = any_pass())]
    dump_after: Vec<String>,
    /// Leave out this tuning pass.
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = tuning_pass())]
    disable: Vec<String>,
    /// Print how long each pass took.
    #[arg(long)]
    time: bool,
}

const ALL: &str = "all";

fn any_pass() -> impl TypedValueParser<Value = String> {
    PossibleValuesParser::new([ALL].into_iter().chain(PASSES.iter().map(|pass| pass.name)))
}

fn tuning_pass() -> impl TypedValueParser<Value = String> {
    PossibleValuesParser::new(lower::tuning_passes())
}

fn print_times(times: &[(String, Duration)]) {
    let total: Duration = times.iter().map(|(_, time)| *time).sum();
    for (name, time) in times.iter().chain([&("total".to_owned(), total)]) {
        let (milliseconds, percent) =
            (time.as_secs_f64() * 1e3, time.div_duration_f64(total) * 1e2);
        eprintln!("{milliseconds:9.2} ms {percent:5.1}%  {name}");
    }
}

/// Where `--shard-dir` puts a shard's bitcode and its kernel list.
pub fn shard_files(dir: &Path, index: usize) -> [PathBuf; 2] {
    [".bc", ".kernels.json"].map(|suffix| dir.join(format!("{index}{suffix}")))
}

impl Inputs {
    /// The path of libLLVM, and a request for that many shards, or for as many as suit the kernels.
    pub fn into_request(self, shards: Option<usize>) -> Result<(PathBuf, Request), Box<dyn Error>> {
        let Self {
            crate_bitcode, dependencies, std, line_info, needs_cc, kernel_crates, fuse, ..
        } = self;
        let pairs = self.dep_version.as_chunks().0.iter();
        let request = Request {
            crate_bitcode,
            dependencies,
            std,
            line_info,
            panic_reports: !self.no_panic_reports,
            debug_crates: self.debug_crates,
            traced: false,
            versions: pairs.map(|[bitcode, version]| (bitcode.into(), version.clone())).collect(),
            kernel_crates,
            needs_cc,
            fuse,
            shards,
            llvm_digest: self.llvm_digest.map(files::read_text).transpose()?,
        };
        Ok((self.llvm, request))
    }
}

impl Extract {
    fn run(self) -> Result<(), Box<dyn Error>> {
        if self.shard_kernels.len() != self.shards.len() {
            return Err("give one --shard-kernels for each --shard".into());
        }
        let count = self.shard_dir.is_none().then_some(self.shards.len());
        let (llvm, request) = self.inputs.into_request(count)?;
        let request = Request { traced: self.traced, ..request };
        let extracted = extract::extract(&Llvm::load(&llvm)?, &request)?;
        self.shard_dir.iter().try_for_each(files::create_dir)?;
        for (index, shard) in extracted.shards.iter().enumerate() {
            let [bitcode, kernels] = match &self.shard_dir {
                Some(dir) => shard_files(dir, index),
                None => [&self.shards, &self.shard_kernels].map(|paths| paths[index].clone()),
            };
            files::write_atomic(bitcode, &shard.bitcode)?;
            files::write_json(kernels, &shard.kernels)?;
        }
        if let Some(path) = self.reached {
            files::write_atomic(path, Vec::from_iter(extracted.reached).join("\n").as_bytes())?;
        }
        Ok(files::write_json(&self.instances, &extracted.instances)?)
    }
}

impl Lower {
    fn run(self) -> Result<(), Box<dyn Error>> {
        let Self { arch, libdevice, dump_ir, mut dump_after, disable: disabled, .. } = self;
        if dump_after.iter().any(|name| name == ALL) {
            dump_after = PASSES.iter().map(|pass| pass.name.to_owned()).collect();
        }
        let inspection = Inspection { dump_ir, dump_after, disabled };
        let mut shard = Shard::read(&self.shard, &self.shard_kernels)?;
        let options = lower::Options { arch, fma: !self.no_fma, libdevice, inspection };
        let llvm = Llvm::load(&self.llvm)?;
        let (output, complaints) = match lower::lower(&llvm, &shard, &options) {
            Err(refusal @ cukiln_compiler::Error::Refused(_)) if self.complaints.is_some() => {
                shard.kernels.kernels.clear();
                (lower::lower(&llvm, &shard, &options)?, Complaints::failed(refusal.to_string()))
            }
            result => (result?, Complaints::warned(Vec::new())),
        };
        if let Some(path) = self.complaints {
            files::write_json(path, &complaints)?;
        }
        if self.time {
            print_times(&output.times);
        }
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
