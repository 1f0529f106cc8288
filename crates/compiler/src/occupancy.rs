//! How many blocks of a kernel a multiprocessor holds at once, by the rules of NVIDIA's occupancy
//! calculator.

use cukiln_formats::arch::{Arch, ComputeCapability};
use cukiln_formats::inventory::Resources;

use crate::error::Error;
use crate::target::Limits;

const WARP: u64 = 32;
/// A multiprocessor has four register files, and a warp's registers lie in one.
const REGISTER_FILES: u64 = 4;
const REGISTERS_PER_FILE: u64 = 16 << 10;
const REGISTERS_PER_GRANT: u64 = 256;
/// The shared memory that CUDA takes for each block, from sm_80 on.
const RESERVED_BYTES: u64 = 1 << 10;

/// What one block needs.
pub struct Block {
    /// The arch of the kernel's cubin.
    pub image: Arch,
    /// What that cubin says.
    pub resources: Resources,
    /// At least one.
    pub threads: u32,
    /// Its dynamic shared memory.
    pub dynamic_bytes: u32,
}

/// The blocks on one multiprocessor.
#[derive(Debug, PartialEq, Eq)]
pub struct Occupancy {
    /// How many each resource has room for, by its name.
    pub limits: [(&'static str, u64); 4],
    /// The least of those.
    pub blocks: u64,
    /// The warps of those blocks.
    pub warps: u64,
    /// The most warps that any kernel could have.
    pub most_warps: u64,
}

impl Occupancy {
    /// With as much of the L1 cache given to shared memory as can be. `None` before sm_70, whose rules differ.
    pub fn of(block: &Block, gpu: ComputeCapability) -> Result<Option<Self>, Error> {
        let limits = Limits::of(Arch::real(gpu))?;
        let Resources { registers, shared_bytes, .. } = block.resources;
        let warps = u64::from(block.threads).div_ceil(WARP);
        let most_warps = u64::from(limits.threads_per_multiprocessor) / WARP;

        let of_warp = (u64::from(registers.max(1)) * WARP).next_multiple_of(REGISTERS_PER_GRANT);
        let (reserved, grant) = if gpu.major() >= 8 { (RESERVED_BYTES, 128) } else { (0, 256) };
        let counted = if block.image.cc.major() >= 9 { RESERVED_BYTES } else { 0 };
        let own = shared_bytes.saturating_sub(counted).min(u32::MAX.into());
        let shared =
            (own + u64::from(block.dynamic_bytes) + reserved).max(1).next_multiple_of(grant);
        let limits = [
            ("warps", most_warps / warps),
            ("blocks", limits.blocks_per_multiprocessor.into()),
            ("registers", REGISTERS_PER_FILE / of_warp * REGISTER_FILES / warps),
            ("shared memory", (limits.shared_kib_per_multiprocessor << 10) / shared),
        ];
        let blocks = limits.iter().map(|(_, blocks)| *blocks).min().unwrap_or_default();
        Ok((gpu.major() >= 7).then_some(Self { limits, blocks, warps: blocks * warps, most_warps }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The right values are those of `cudaOccMaxActiveBlocksPerMultiprocessor` in CUDA 13.4.
    #[test]
    fn the_blocks_are_those_of_nvidias_calculator() {
        for (arch, registers, shared_bytes, threads, dynamic_bytes, blocks) in [
            ("sm_75", 86, 0, 194, 0, 2),
            ("sm_80", 189, 0, 163, 0, 1),
            ("sm_86", 48, 0, 125, 0, 10),
            ("sm_89", 70, 0, 168, 0, 4),
            ("sm_90", 167, 6147, 136, 0, 2),
            ("sm_100", 202, 14093, 57, 31393, 4),
            ("sm_120", 50, 0, 185, 64919, 1),
            ("sm_75", 169, 0, 127, 66413, 0),
            ("sm_80", 51, 0, 387, 0, 2),
            ("sm_86", 39, 0, 136, 0, 9),
            ("sm_89", 220, 0, 226, 0, 1),
            ("sm_90", 192, 0, 664, 0, 0),
            ("sm_100", 22, 12111, 555, 27276, 3),
            ("sm_120", 42, 0, 176, 0, 6),
        ] {
            let (image, resources) = (
                arch.parse().unwrap(),
                Resources { registers, shared_bytes, ..Resources::default() },
            );
            let block = Block { image, resources, threads, dynamic_bytes };
            assert_eq!(
                Occupancy::of(&block, image.cc).unwrap().unwrap().blocks,
                blocks,
                "{arch} {registers}"
            );
        }
    }
}
