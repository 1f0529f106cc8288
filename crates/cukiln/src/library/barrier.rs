//! Named barriers, at which only some of a block's warps meet.

use std::panic::Location;

use crate::cpu::operations::barriers;

/// Waits at barrier `id` until `threads` threads have come to it, and makes their earlier writes visible.
///
/// # Safety
///
/// `id` must be 1 to 15, as 0 is the block's own. Whole warps must make the call, and all that meet must
/// give the same `threads`, which is a multiple of 32.
#[inline(never)]
#[track_caller]
pub unsafe fn sync(id: u32, threads: u32) {
    barriers::named(id, threads, true, Location::caller());
}

/// Comes to barrier `id`, and goes on without waiting.
///
/// # Safety
///
/// As for [`sync`].
#[inline(never)]
#[track_caller]
pub unsafe fn arrive(id: u32, threads: u32) {
    barriers::named(id, threads, false, Location::caller());
}
