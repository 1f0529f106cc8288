//! Turns a shard into PTX for one arch.
//!
//! `passes` lists every pass in order. Each phase has a folder, with a file for each of its passes.
//! The other files here are what the passes share.

mod body;
mod check;
mod check_edits;
mod code;
mod emit;
mod fast_paths;
mod foreign;
mod guard;
mod inline_chains;
mod job;
mod legalise;
mod optimise;
mod passes;
mod refusal;
mod rewriter;
mod runner;
mod runtime;
mod slots;
mod suspects;
mod text;
mod tune;
mod warn;
mod work_around;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use cukiln_formats::arch::Arch;
use cukiln_formats::digest;
use cukiln_formats::stage::{Lowered, VERSION};
use cukiln_io::files;

pub(crate) use self::code::Code;
pub(crate) use self::job::Job;
pub use self::passes::{PASSES, Pass, tuning_passes};
pub use self::runner::Inspection;
pub(crate) use self::runner::Runner;
use crate::crash::Task;
use crate::error::Error;
use crate::llvm::{Context, Llvm};
use crate::shard::Shard;

/// How to lower a shard.
pub struct Options {
    /// The arch whose instructions the PTX may use.
    pub arch: Arch,
    /// Whether a product and a sum may become one fused multiply-add, where the shard allows it.
    pub fma: bool,
    /// NVIDIA's maths library.
    pub libdevice: PathBuf,
    /// What to dump and what to leave out, for those who work on codegen.
    pub inspection: Inspection,
}

/// What [`lower`] made.
pub struct Output {
    /// The module.
    pub ptx: String,
    /// What the later stages need to know of it.
    pub lowered: Lowered,
    /// How long each pass and each other step took, in order.
    pub times: Vec<(String, Duration)>,
}

/// Lowers a shard, or reports all that its kernels do and the arch cannot.
pub fn lower(llvm: &Llvm, shard: &Shard, options: &Options) -> Result<Output, Error> {
    let task = Task::lowering(llvm, &shard.kernels.kernels, options.arch);
    task.run(|| lower_shard(llvm, shard, options))
}

fn lower_shard(llvm: &Llvm, shard: &Shard, options: &Options) -> Result<Output, Error> {
    let &Options { arch, fma, ref libdevice, ref inspection } = options;
    let (kernels, omitted) = shard.partition(arch);
    let bitcode = files::read(libdevice)?;
    // What could fuse would depend on which values happen to have a variable.
    let (is_debug, fma) = (shard.kernels.debug, fma && !shard.kernels.debug);
    let job =
        Job { fma, is_debug, libdevice: Some(&bitcode), ..Job::new(llvm, shard, arch, &kernels) };
    let (context, mut runner) = (Context::new(llvm), Runner::new(inspection));
    let mut code = runner.check(job, &context, &shard.kernels.kernels)?;
    Error::refuse_if_any(std::mem::take(&mut code.findings))?;
    let ptx = runner.finish(&mut code)?;

    let tools = BTreeMap::from([
        ("libLLVM".to_owned(), shard.kernels.llvm_digest.clone()),
        ("libdevice".to_owned(), files::sha256_file(libdevice)?),
    ]);
    let lowered = Lowered {
        version: VERSION,
        arch: arch.to_virtual(),
        fma,
        line_info: shard.kernels.line_info,
        debug: is_debug,
        omitted,
        loading: code.loading,
        cliffs: code.cliffs,
        hot_callees: code.hot_callees,
        shard_digest: digest::blake3_hex(&shard.bitcode),
        tools,
        kernels: kernels.clone(),
    };
    Ok(Output { ptx, lowered, times: runner.times })
}
