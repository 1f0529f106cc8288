//! A thread's place in its launch, and the block barrier.
#![allow(non_snake_case)] // CUDA's own spelling.

use std::marker::PhantomData;
use std::panic::Location;

use crate::cpu;

macro_rules! registers {
    ($($name:ident = $field:ident[$axis:literal]: $doc:literal;)*) => {$(
        #[doc = $doc]
        #[inline(never)]
        pub fn $name() -> u32 {
            cpu::with_thread(|thread| thread.$field()[$axis])
        }
    )*};
}

registers! {
    threadIdx_x = index[0]: "The thread's x index in its block.";
    threadIdx_y = index[1]: "The thread's y index in its block.";
    threadIdx_z = index[2]: "The thread's z index in its block.";
    blockDim_x = block_dim[0]: "The block's width in threads.";
    blockDim_y = block_dim[1]: "The block's height in threads.";
    blockDim_z = block_dim[2]: "The block's depth in threads.";
    blockIdx_x = block_index[0]: "The block's x index in the grid.";
    blockIdx_y = block_index[1]: "The block's y index in the grid.";
    blockIdx_z = block_index[2]: "The block's z index in the grid.";
    gridDim_x = grid_dim[0]: "The grid's width in blocks.";
    gridDim_y = grid_dim[1]: "The grid's height in blocks.";
    gridDim_z = grid_dim[2]: "The grid's depth in blocks.";
}

/// Waits for every thread of the block, and makes their earlier writes visible to each other.
///
/// All of the block's threads must reach the same call.
#[inline(never)]
#[track_caller]
pub fn sync_threads() {
    cpu::block_barrier(Location::caller(), None);
}

#[inline(never)]
pub(super) fn require_1d_launch() {
    cpu::require_launch_dims(1);
}

#[inline(never)]
pub(super) fn require_2d_launch() {
    cpu::require_launch_dims(2);
}

/// The indices of [`index_1d`].
#[derive(Debug)]
pub enum Index1D {}

/// The indices of [`index_2d`] for rows of `ROW_STRIDE` elements.
#[derive(Debug)]
pub enum Index2D<const ROW_STRIDE: usize> {}

/// The indices of [`block_index_1d`].
#[derive(Debug)]
pub enum BlockIndex {}

/// An index that no other thread of the launch has in the same `Space`.
///
/// It is neither `Copy` nor `Send`, so safe code cannot hand it to another thread.
#[derive(Debug)]
pub struct ThreadIndex<Space = Index1D>(usize, PhantomData<*const Space>);

impl<Space> ThreadIndex<Space> {
    /// The index as a number.
    #[inline(always)]
    pub fn get(&self) -> usize {
        self.0
    }

    /// Whether a slice of `len` elements has one at this index.
    #[inline(always)]
    pub fn in_bounds(&self, len: usize) -> bool {
        self.0 < len
    }
}

/// `blockIdx.x * blockDim.x + threadIdx.x`.
///
/// That is unique only in a one-dimensional launch, so a kernel that reaches this function refuses
/// any other.
#[inline(always)]
pub fn index_1d() -> ThreadIndex {
    require_1d_launch();
    ThreadIndex(index_2d_col(), PhantomData)
}

/// `row * ROW_STRIDE + col`, or `None` where the column lies past the end of a row.
///
/// A kernel that reaches this function refuses a three-dimensional launch.
#[inline(always)]
pub fn index_2d<const ROW_STRIDE: usize>() -> Option<ThreadIndex<Index2D<ROW_STRIDE>>> {
    const { assert!(ROW_STRIDE <= u32::MAX as usize, "a longer row could overflow the index") };
    require_2d_launch();
    let col = index_2d_col();
    if col < ROW_STRIDE {
        Some(ThreadIndex(index_2d_row() * ROW_STRIDE + col, PhantomData))
    } else {
        None
    }
}

/// `blockIdx.x` for the first thread of each block and `None` for the others: the index for one
/// result a block.
///
/// A kernel that reaches this function refuses any but a one-dimensional launch.
#[inline(always)]
pub fn block_index_1d() -> Option<ThreadIndex<BlockIndex>> {
    require_1d_launch();
    if threadIdx_x() == 0 { Some(ThreadIndex(blockIdx_x() as usize, PhantomData)) } else { None }
}

/// `blockIdx.y * blockDim.y + threadIdx.y`.
#[inline(always)]
pub fn index_2d_row() -> usize {
    blockIdx_y() as usize * blockDim_y() as usize + threadIdx_y() as usize
}

/// `blockIdx.x * blockDim.x + threadIdx.x`.
#[inline(always)]
pub fn index_2d_col() -> usize {
    blockIdx_x() as usize * blockDim_x() as usize + threadIdx_x() as usize
}
