//! Four warps, from one whose index is a multiple of four. They run `wgmma` and `setmaxnreg` together.

use std::panic::Location;

use super::{ranks, warp};
use crate::cpu::operations::warpgroups;

/// The threads of a warpgroup.
pub const SIZE: u32 = 128;

/// The warpgroup's index in its block. All lanes of the warp must make the call.
///
/// It goes through a shuffle, by which the assembler knows that they agree, and keeps what is
/// computed from it in uniform registers.
#[inline(always)]
pub fn id() -> u32 {
    warp::shuffle_sync(u32::MAX, ranks::rank() / SIZE, 0)
}

/// The warp's index in its warpgroup, 0 to 3. It goes through a shuffle, as [`id`] does.
#[inline(always)]
pub fn warp_id() -> u32 {
    warp::shuffle_sync(u32::MAX, rank() / 32, 0) % 4
}

/// The thread's index in its warpgroup.
#[inline(always)]
pub fn rank() -> u32 {
    ranks::rank() % SIZE
}

#[inline(never)]
#[track_caller]
fn inc(count: u32) {
    warpgroups::set_registers(count, true, Location::caller());
}

#[inline(never)]
#[track_caller]
fn dec(count: u32) {
    warpgroups::set_registers(count, false, Location::caller());
}

const fn checked(count: u32) -> u32 {
    assert!(
        matches!(count, 24..=256) && count.is_multiple_of(8),
        "a thread has 24 to 256 registers, in steps of 8"
    );
    count
}

/// Raises each thread's registers to `COUNT`, and waits until the block's other warpgroups have given
/// up that many.
///
/// # Safety
///
/// The whole warpgroup must make the call, and must not have more. The kernel needs both numbers of
/// `#[launch_bounds]`, from which follows how many it starts with.
#[inline(always)]
#[track_caller]
pub unsafe fn setmaxnreg_inc<const COUNT: u32>() {
    inc(const { checked(COUNT) });
}

/// Lowers each thread's registers to `COUNT`.
///
/// # Safety
///
/// As for [`setmaxnreg_inc`], but it must not have fewer.
#[inline(always)]
#[track_caller]
pub unsafe fn setmaxnreg_dec<const COUNT: u32>() {
    dec(const { checked(COUNT) });
}
