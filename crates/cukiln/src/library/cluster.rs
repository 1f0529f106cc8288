//! Blocks that run at once and reach each other's shared memory.
//!
//! `#[cluster_launch(x, y, z)]` on a kernel gives its clusters' size. Without it each block is a cluster.
#![allow(non_snake_case)] // CUDA's own spelling.

use std::panic::Location;

use crate::config::unravel;
use crate::cpu::{self, operations::barriers};

fn dim() -> [u32; 3] {
    cpu::with_thread(|thread| thread.attributes().cluster_dim())
}

fn relative_index() -> [u32; 3] {
    unravel(block_rank().into(), dim().into())
}

fn in_clusters(blocks: [u32; 3]) -> [u32; 3] {
    std::array::from_fn(|axis| blocks[axis] / dim()[axis])
}

fn index() -> [u32; 3] {
    in_clusters(cpu::with_thread(|thread| thread.block_index()))
}

fn grid_dim() -> [u32; 3] {
    in_clusters(cpu::with_thread(|thread| thread.grid_dim()))
}

macro_rules! registers {
    ($($name:ident = $value:ident[$axis:literal]: $doc:literal;)*) => {$(
        #[doc = $doc]
        #[inline(never)]
        pub fn $name() -> u32 {
            $value()[$axis]
        }
    )*};
}

registers! {
    clusterRelativeBlockIdx_x = relative_index[0]: "The block's x index in its cluster.";
    clusterRelativeBlockIdx_y = relative_index[1]: "The block's y index in its cluster.";
    clusterRelativeBlockIdx_z = relative_index[2]: "The block's z index in its cluster.";
    clusterDim_x = dim[0]: "The cluster's width in blocks.";
    clusterDim_y = dim[1]: "The cluster's height in blocks.";
    clusterDim_z = dim[2]: "The cluster's depth in blocks.";
    clusterIdx_x = index[0]: "The cluster's x index in the grid.";
    clusterIdx_y = index[1]: "The cluster's y index in the grid.";
    clusterIdx_z = index[2]: "The cluster's z index in the grid.";
    clusterGridDim_x = grid_dim[0]: "The grid's width in clusters.";
    clusterGridDim_y = grid_dim[1]: "The grid's height in clusters.";
    clusterGridDim_z = grid_dim[2]: "The grid's depth in clusters.";
}

/// The block's index among those of its cluster, with x varying fastest.
#[inline(never)]
pub fn block_rank() -> u32 {
    cpu::with_thread(|thread| thread.block_rank())
}

/// The number of blocks in the cluster.
#[inline(never)]
pub fn size() -> u32 {
    cpu::with_thread(|thread| thread.cluster_size())
}

/// Waits for every thread of the cluster that has not returned, and makes their earlier writes visible
/// to each other.
#[inline(always)]
#[track_caller]
pub fn sync() {
    // SAFETY: these are a pair, and whoever calls `arrive` promises not to call this before `wait`.
    unsafe {
        arrive();
        wait();
    }
}

/// The first half of [`sync`].
///
/// # Safety
///
/// The thread must call [`wait`] before it calls this or [`sync`] again.
#[inline(never)]
#[track_caller]
pub unsafe fn arrive() {
    barriers::cluster_arrive(Location::caller());
}

/// The second half of [`sync`].
///
/// # Safety
///
/// The thread must have called [`arrive`] since it last waited.
#[inline(never)]
#[track_caller]
pub unsafe fn wait() {
    barriers::cluster_wait(Location::caller());
}

#[inline(never)]
#[track_caller]
fn map(own: *mut u8, block_rank: u32) -> *mut u8 {
    let line = Location::caller();
    std::ptr::with_exposed_provenance_mut(cpu::with_thread(|it| {
        it.map_shared(own.addr(), block_rank, line)
    }))
}

/// The same place in the shared memory of the cluster's block of this rank.
///
/// That memory exists only while the block runs. So put a [`sync`] before the first access, and keep
/// the block with another after the last.
///
/// # Safety
///
/// `own` must point into this block's shared memory, and the cluster must have such a block.
#[inline(always)]
#[track_caller]
pub unsafe fn map_shared<T>(own: *mut T, block_rank: u32) -> *mut T {
    map(own.cast(), block_rank).cast()
}
