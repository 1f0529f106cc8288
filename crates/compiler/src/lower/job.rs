//! What one run of the passes is to do.

use cukiln_formats::arch::Arch;
use cukiln_formats::claim::Claim;
use cukiln_formats::stage::Kernel;

use crate::error::Error;
use crate::llvm::{Llvm, Machine};
use crate::shard::Shard;
use crate::target::{self, Limits};

/// Some kernels of a shard, and an arch to build them for.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub(crate) llvm: &'a Llvm,
    pub(crate) shard: &'a Shard,
    pub(crate) arch: Arch,
    pub(crate) kernels: &'a [Kernel],
    pub(crate) fma: bool,
    /// Without it, maths functions stay undefined.
    pub(crate) libdevice: Option<&'a [u8]>,
    /// If set, the job only verifies the kernels' claim to need no more than this.
    pub(crate) claim: Option<Claim>,
    /// Whether panics keep the reports that line info gives them.
    pub(crate) reports_panics: bool,
    /// Whether the code is for a debugger. A shard for a debug build can be lowered either way.
    pub(crate) is_debug: bool,
}

impl<'a> Job<'a> {
    pub(crate) fn new(llvm: &'a Llvm, shard: &'a Shard, arch: Arch, kernels: &'a [Kernel]) -> Self {
        Self {
            llvm,
            shard,
            arch,
            kernels,
            fma: true,
            libdevice: None,
            claim: None,
            reports_panics: true,
            is_debug: false,
        }
    }

    /// The arch whose instructions and limits the kernels must make do with.
    pub(super) fn held_to(&self) -> Arch {
        self.claim.map_or(self.arch, Claim::arch)
    }

    /// The back end for the job's arch, which writes this PTX version, or the first that has the arch.
    pub(super) fn machine(&self, ptx_version: u32) -> Result<Machine, Error> {
        let lowest = Limits::of(self.arch)?.lowest_ptx(self.arch.variant);
        target::require_llvm(self.arch, self.llvm.major_version())?;
        // LLVM 21 writes jump tables, which came with PTX 6.0, whatever version it is asked for.
        let lowest = if self.llvm.major_version() == 21 { lowest.max(60) } else { lowest };
        Machine::new(self.llvm, &self.arch.to_real().to_string(), ptx_version.max(lowest))
    }
}
