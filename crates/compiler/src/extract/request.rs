//! What `extract` is asked to do.

use std::collections::BTreeMap;
use std::path::PathBuf;

use cukiln_formats::claim::Claim;

/// The outputs of the device pass, and the options that shape a shard.
#[derive(Clone)]
pub struct Request {
    /// The bitcode of the crate whose kernels are wanted.
    pub crate_bitcode: PathBuf,
    /// The bitcode of every crate that it depends on.
    pub dependencies: Vec<PathBuf>,
    /// The standard library's rlibs.
    pub std: Vec<PathBuf>,
    /// Whether to keep source locations.
    pub line_info: bool,
    /// Whether, with those, a panic reports its place and its message.
    pub panic_reports: bool,
    /// The crates to leave unoptimised, for a debugger. `*` is the kernel crates. They count only if this
    /// crate is among them, or one that defines a kernel of it.
    pub debug_crates: Vec<String>,
    /// Whether to write traced shards, which have the user's own lines and serve only for messages.
    pub traced: bool,
    /// For those: the version of each dependency that is not the user's own, by its bitcode.
    pub versions: BTreeMap<PathBuf, String>,
    /// The crates that depend on cukiln, among this one and its dependencies.
    pub kernel_crates: Vec<String>,
    /// The floor of each kernel that declares none.
    pub needs_cc: Option<Claim>,
    /// The crates, besides those and cukiln, whose products and sums may fuse. `*` is all.
    pub fuse: Vec<String>,
    /// How many shards to split the kernels into, at least one. `None` leaves it to their number.
    pub shards: Option<usize>,
    /// The SHA-256 of libLLVM, if the caller has it already.
    pub llvm_digest: Option<String>,
}

impl Request {
    pub(super) fn reports_panics(&self) -> bool {
        self.line_info && self.panic_reports
    }

    pub(super) fn keeps_lines(&self) -> bool {
        self.line_info || self.traced
    }
}
