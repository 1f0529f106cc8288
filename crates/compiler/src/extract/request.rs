//! What `extract` is asked to do.

use std::path::PathBuf;

use cukiln_formats::arch::ComputeCapability;

/// The outputs of the device pass, and the options that shape a shard.
pub struct Request {
    /// The bitcode of the crate whose kernels are wanted.
    pub crate_bitcode: PathBuf,
    /// The bitcode of every crate that it depends on.
    pub dependencies: Vec<PathBuf>,
    /// The standard library's rlibs.
    pub std: Vec<PathBuf>,
    /// Whether to keep source locations.
    pub line_info: bool,
    /// The floor of each kernel that declares none.
    pub needs_cc: Option<ComputeCapability>,
    /// The crates, besides this one and cukiln, whose products and sums may fuse. `*` is all.
    pub fuse: Vec<String>,
    /// How many shards to split the kernels into; at least one.
    pub shards: usize,
    /// The SHA-256 of libLLVM, if the caller has it already.
    pub llvm_digest: Option<String>,
}
