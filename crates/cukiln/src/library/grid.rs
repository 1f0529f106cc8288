//! What the blocks of a whole launch do together, and with the launches before and after it.

use std::panic::Location;

use super::ranks::rank;
use super::thread::{
    blockIdx_x, blockIdx_y, blockIdx_z, gridDim_x, gridDim_y, gridDim_z, sync_threads,
};
use crate::cpu::operations::barriers;

/// The blocks' shares add up to 2³¹.
#[inline(never)]
#[track_caller]
fn arrive_and_wait(share: u32) {
    let _ = share;
    barriers::grid(Location::caller());
}

/// Waits for every thread of the launch, and makes their earlier writes visible to each other.
///
/// All must reach the same call, and the kernel needs `#[cooperative_launch]`.
#[inline(always)]
#[track_caller]
pub fn sync() {
    sync_threads();
    if rank() == 0 {
        let is_first = blockIdx_x() | blockIdx_y() | blockIdx_z() == 0;
        let others =
            gridDim_x().wrapping_mul(gridDim_y()).wrapping_mul(gridDim_z()).wrapping_sub(1);
        arrive_and_wait(if is_first { (1u32 << 31).wrapping_sub(others) } else { 1 });
    }
    sync_threads();
}

/// In a kernel with `#[dependent_launch]`, waits until the kernel ahead of it on the stream has ended,
/// and makes that one's writes visible.
///
/// The CPU executor starts no kernel early, so it does not notice a missing call.
#[inline(never)]
pub fn wait_for_prerequisites() {}

/// Lets the next kernel on the stream start, if that has `#[dependent_launch]`, once every block has
/// called this or ended.
#[inline(never)]
pub fn launch_dependents() {}
