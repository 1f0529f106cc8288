//! The barrier on which safe shared memory rests.
//!
//! A plain barrier lets a thread pass once the others are at any barrier, or have returned. At a
//! meeting, all must be there for the same purpose, or the kernel panics. Codegen makes a plain
//! barrier of each meeting where it proves that they are.

use std::panic::Location;

use super::ranks;
use crate::cpu;

/// Set in the purpose of a meeting after which memory is read. Codegen knows it, and that a purpose
/// with no `memory` has a bit for each of the kernel's `SharedMemory` parameters that it is about.
const TO_READ: u64 = 1 << 63;

/// Waits until no thread reads what is about to be written.
#[inline(always)]
#[track_caller]
pub(super) fn meet_to_write(purpose: u64, memory: *const u8) {
    meet(purpose, memory);
}

/// Waits until every thread has written.
#[inline(always)]
#[track_caller]
pub(super) fn meet_to_read(purpose: u64, memory: *const u8) {
    meet(TO_READ | purpose, memory);
}

/// Waits for the block, and panics unless each of its threads came with this `purpose` and `memory`.
#[inline(always)]
#[track_caller]
fn meet(purpose: u64, memory: *const u8) {
    // SAFETY: only `arrive` uses it, between its own barriers.
    let notice = unsafe { crate::shared_array!(u64, 2, align = 16) }.as_mut_ptr();
    assert!(
        arrive(purpose, memory, notice, ranks::rank(), ranks::size()) != 0,
        "every thread of the block must make the same call, on the same shared memory"
    );
}

/// Returns 1 if all `threads` gave what the thread of rank 0 posts at `notice`, and else 0.
#[inline(never)]
#[track_caller]
fn arrive(purpose: u64, memory: *const u8, notice: *mut u64, rank: u32, threads: u32) -> u32 {
    let _ = (notice, rank, threads);
    cpu::block_barrier(Location::caller(), Some((purpose, memory.addr())));
    1
}
