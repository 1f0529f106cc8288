//! What a tensor map says. The driver encodes it for a GPU, and the CPU executor keeps it as it is.

use crate::number::Number;

pub(crate) const MAX_RANK: usize = 5;

/// Each array has the innermost dimension first, as the driver takes it, and ones past the rank.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TensorShape {
    pub(crate) address: usize,
    pub(crate) number: Number,
    pub(crate) rank: usize,
    pub(crate) size: [u32; MAX_RANK],
    /// In bytes.
    pub(crate) strides: [u64; MAX_RANK],
    /// The elements that one instruction copies.
    pub(crate) window: [u32; MAX_RANK],
    /// The bytes of a row within which shared memory is swizzled; 16 for none.
    pub(crate) swizzle: usize,
}

/// Where the byte that would lie at `address` is in shared memory with this swizzle.
#[inline(always)]
pub(crate) const fn swizzled(address: usize, swizzle: usize) -> usize {
    address ^ (address >> 3 & (swizzle - 16))
}
