//! A thread's place in its block, whatever the block's shape.

use super::thread::{blockDim_x, blockDim_y, blockDim_z, threadIdx_x, threadIdx_y, threadIdx_z};

/// The number of threads in the block.
#[inline(always)]
pub fn size() -> u32 {
    let size = blockDim_x() * blockDim_y() * blockDim_z();
    // SAFETY: no larger block can be launched.
    unsafe { std::hint::assert_unchecked(size <= 1024) };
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
        std::hint::assert_unchecked(x < blockDim_x());
        std::hint::assert_unchecked(y < blockDim_y());
        std::hint::assert_unchecked(z < blockDim_z());
        std::hint::assert_unchecked(rank < size());
    }
    rank
}
