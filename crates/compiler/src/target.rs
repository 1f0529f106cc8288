//! What differs from arch to arch, from NVIDIA's PTX manual and programming guide.

use cukiln_formats::arch::{Arch, ComputeCapability, Variant};
use cukiln_plumbing::report::list;

use crate::error::Error;

/// The static shared memory that a block may have on any GPU.
pub(crate) const STATIC_SHARED_BYTES: u64 = 48 << 10;

/// The constant memory that an image may have on any GPU.
pub(crate) const CONSTANT_BYTES: u64 = 64 << 10;

/// The first arch that has clusters and dependent launches.
pub(crate) const CLUSTERS_FROM_CC: ComputeCapability = ComputeCapability::from_number(90);

pub(crate) struct Limits {
    cc: u32,
    /// The first PTX version, times ten, that has the arch.
    ptx: u32,
    pub(crate) threads_per_multiprocessor: u32,
    pub(crate) blocks_per_multiprocessor: u32,
    pub(crate) shared_kib_per_multiprocessor: u64,
}

const fn limits(cc: u32, ptx: u32, threads: u32, blocks: u32, shared_kib: u64) -> Limits {
    Limits {
        cc,
        ptx,
        threads_per_multiprocessor: threads,
        blocks_per_multiprocessor: blocks,
        shared_kib_per_multiprocessor: shared_kib,
    }
}

static ARCHS: [Limits; 21] = [
    limits(50, 40, 2048, 32, 64),
    limits(52, 41, 2048, 32, 96),
    limits(53, 42, 2048, 32, 64),
    limits(60, 50, 2048, 32, 64),
    limits(61, 50, 2048, 32, 96),
    limits(62, 50, 2048, 32, 64),
    limits(70, 60, 2048, 32, 96),
    limits(72, 61, 2048, 32, 96),
    limits(75, 63, 1024, 16, 64),
    limits(80, 70, 2048, 32, 164),
    limits(86, 71, 1536, 16, 100),
    limits(87, 74, 1536, 16, 164),
    limits(88, 90, 1536, 16, 100),
    limits(89, 78, 1536, 24, 100),
    limits(90, 78, 2048, 32, 228),
    limits(100, 86, 2048, 32, 228),
    limits(101, 86, 1536, 24, 228),
    limits(103, 88, 2048, 32, 228),
    limits(110, 90, 1536, 24, 228),
    limits(120, 87, 1536, 24, 100),
    limits(121, 88, 1536, 24, 100),
];

impl Limits {
    pub(crate) fn of(arch: Arch) -> Result<&'static Self, Error> {
        let first = match arch.variant {
            Variant::Portable => 0,
            Variant::Specific => 90,
            Variant::Family => 100,
        };
        let known = ARCHS.iter().find(|limits| limits.cc == arch.cc.number() && limits.cc >= first);
        known.ok_or_else(|| Error::UnknownArch { arch, known: known_archs() })
    }

    pub(crate) fn lowest_ptx(&self, variant: Variant) -> u32 {
        self.ptx.max(match variant {
            Variant::Portable => 0,
            Variant::Specific => 80,
            Variant::Family => 88,
        })
    }
}

/// A distribution may build rustc with an older LLVM, which only warns of an arch that it lacks.
pub(crate) fn require_llvm(arch: Arch, found: u32) -> Result<(), Error> {
    let needed = if matches!(arch.cc.number(), 88 | 110) { 22 } else { 21 };
    if found < needed { Err(Error::OldLlvm { arch, needed, found }) } else { Ok(()) }
}

fn known_archs() -> String {
    let archs = ARCHS.iter().map(|limits| Arch::real(ComputeCapability::from_number(limits.cc)));
    format!("{}, with `a` from sm_90 and `f` from sm_100", list(archs))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_arch_that_llvm_lacks_is_refused_by_name() {
        let require = |arch: &str, found| require_llvm(arch.parse().unwrap(), found);
        assert!(require("sm_120", 21).is_ok() && require("sm_110", 22).is_ok());
        let message = require("compute_110", 21).unwrap_err().to_string();
        assert!(message.starts_with("compute_110 needs LLVM 22"), "{message}");
    }
}
