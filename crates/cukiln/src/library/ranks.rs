//! A thread's place in its block, whatever the block's shape.

use super::thread::{blockDim_x, blockDim_y, blockDim_z, threadIdx_x, threadIdx_y, threadIdx_z};

/// `assert_unchecked`, which rustc leaves out of the unoptimised code that codegen starts from.
///
/// # Safety
///
/// `condition` must be true.
#[inline(never)]
pub(super) unsafe fn assume(condition: bool) {
    debug_assert!(condition);
}

/// The number of threads in the block.
#[inline(always)]
pub fn size() -> u32 {
    let size = blockDim_x() * blockDim_y() * blockDim_z();
    // SAFETY: no larger block can be launched.
    unsafe { assume(size <= 1024) };
    size
}

/// The thread's index among those of its block, with x varying fastest.
#[inline(always)]
pub fn rank() -> u32 {
    let (x, y, z) = (threadIdx_x(), threadIdx_y(), threadIdx_z());
    let rank = x + blockDim_x() * (y + blockDim_y() * z);
    // SAFETY: each index is less than its dimension. This lets a kernel that asserts its block's
    // shape lose the loops over it.
    unsafe {
        assume(x < blockDim_x());
        assume(y < blockDim_y());
        assume(z < blockDim_z());
        assume(rank < size());
    }
    rank
}
