//! Turns a shard into PTX for one arch.

mod atomics;
mod by_value;
mod checks;
mod compares;
mod cyclic_statics;
mod entry;
mod foreign;
mod intrinsics;
mod loading;
mod loads;
mod local_atomics;
mod maths;
mod ordered_loads;
mod origins;
mod panic;
pub(crate) mod pipeline;
mod ranges;
mod read_ahead;
mod refusal;
mod resources;
mod stack;
mod unroll;
mod wide_casts;
mod workarounds;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use cukiln_formats::arch::Arch;
use cukiln_formats::digest;
use cukiln_formats::stage::{Kernel, Lowered, VERSION};
use cukiln_io::files;

use self::pipeline::Job;
use crate::crash::Task;
use crate::extract::Shard;
use crate::llvm::Context;
use crate::{Error, Finding, Findings, Llvm};

/// How to lower a shard.
pub struct Options {
    /// The arch whose instructions the PTX may use.
    pub arch: Arch,
    /// Whether a product and a sum may become one fused multiply-add, where the shard allows it.
    pub fma: bool,
    /// NVIDIA's maths library.
    pub libdevice: PathBuf,
    /// Where to write the IR before optimisation, after it, and as it goes to the back end.
    pub dump_ir: Option<PathBuf>,
}

/// What [`lower`] made.
pub struct Output {
    /// The module.
    pub ptx: String,
    /// What the later stages need to know of it.
    pub lowered: Lowered,
}

impl Shard {
    /// Reads the two files that hold a shard.
    pub fn read(bitcode: &Path, kernels: &Path) -> Result<Self, Error> {
        Ok(Self { bitcode: files::read(bitcode)?, kernels: files::read_json(kernels)? })
    }
}

/// The kernels that an arch gets, and those that declare a higher floor.
pub(crate) fn partition(shard: &Shard, arch: Arch) -> (Vec<Kernel>, Vec<Kernel>) {
    shard.kernels.kernels.iter().cloned().partition(|kernel| kernel.needs_cc <= Some(arch.cc))
}

/// Lowers a shard, or reports all that its kernels do and the arch cannot.
pub fn lower(llvm: &Llvm, shard: &Shard, options: &Options) -> Result<Output, Error> {
    let task = Task::lowering(llvm, &shard.kernels.kernels, options.arch);
    task.run(|| lower_shard(llvm, shard, options))
}

fn lower_shard(llvm: &Llvm, shard: &Shard, options: &Options) -> Result<Output, Error> {
    let arch = options.arch;
    let (kernels, omitted) = partition(shard, arch);
    let libdevice = files::read(&options.libdevice)?;
    let job = Job {
        dump_ir: options.dump_ir.as_deref(),
        fma: options.fma,
        libdevice: Some(&libdevice),
        ..Job::new(llvm, shard, arch, &kernels)
    };
    let context = Context::new(llvm);
    let optimised = job.optimise(&context)?;
    let false_claims = false_claims(job, &shard.kernels.kernels)?;
    Findings([optimised.findings.clone(), false_claims].concat()).into_result()?;
    let stacks = stack::guard(&optimised, &kernels)?;
    let loading = loading::describe(&optimised.module, stacks);
    let ptx = optimised.emit()?;

    let tools = BTreeMap::from([
        ("libLLVM".to_owned(), shard.kernels.llvm_digest.clone()),
        ("libdevice".to_owned(), files::sha256_file(&options.libdevice)?),
    ]);
    let lowered = Lowered {
        version: VERSION,
        arch: arch.to_virtual(),
        fma: options.fma,
        line_info: shard.kernels.line_info,
        omitted,
        loading,
        shard_digest: digest::blake3_hex(&shard.bitcode),
        tools,
        kernels,
    };
    Ok(Output { ptx, lowered })
}

/// Holds each of `kernels` to the floor that it declares, though no build may ask for that arch.
pub(crate) fn false_claims(job: Job<'_>, kernels: &[Kernel]) -> Result<Vec<Finding>, Error> {
    let claims: BTreeSet<_> = kernels.iter().filter_map(|kernel| kernel.needs_cc).collect();
    let mut findings = Vec::new();
    // At the job's own arch, lowering itself is the check.
    for claim in claims.into_iter().filter(|claim| *claim != job.arch.cc) {
        let claimants: Vec<_> =
            kernels.iter().filter(|kernel| kernel.needs_cc == Some(claim)).cloned().collect();
        findings.extend(Job { kernels: &claimants, ..job }.check_claim(claim)?);
    }
    Ok(findings)
}
