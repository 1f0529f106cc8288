//! A barrier in shared memory that counts arrivals and the bytes of asynchronous copies.
//!
//! It goes through phases, from 0 on. A phase is complete once it has had all its arrivals and all
//! the bytes that it was told to expect. [`Pipeline`](crate::pipeline::Pipeline) does the counting.

use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::panic::Location;

use crate::cpu::operations::barriers;

/// PTX's `mbarrier`. It exists only in shared memory, so get it by a cast or as a field.
///
/// # Safety
///
/// Each method needs a barrier in this block's shared memory that is initialised, with a barrier of the
/// block or the cluster since. A phase must get no more arrivals than its count, and must expect all
/// the bytes of its copies.
#[derive(Debug)]
#[repr(transparent)]
pub struct Mbarrier(UnsafeCell<MaybeUninit<u64>>);

#[inline(never)]
#[track_caller]
fn init(barrier: *mut u8, count: u32) {
    barriers::init(barrier.addr(), count, Location::caller());
}

#[inline(never)]
#[track_caller]
fn invalidate(barrier: *mut u8) {
    barriers::invalidate(barrier.addr(), Location::caller());
}

#[inline(never)]
#[track_caller]
fn arrive(barrier: *mut u8) {
    barriers::arrive(barrier.addr(), None, Location::caller());
}

#[inline(never)]
#[track_caller]
fn arrive_in(barrier: *mut u8, block_rank: u32) {
    barriers::arrive(barrier.addr(), Some(block_rank), Location::caller());
}

#[inline(never)]
#[track_caller]
fn expect_tx(barrier: *mut u8, bytes: u32) {
    barriers::expect(barrier.addr(), bytes, Location::caller());
}

#[inline(never)]
#[track_caller]
fn arrive_expect_tx(barrier: *mut u8, bytes: u32) {
    expect_tx(barrier, bytes);
    arrive(barrier);
}

#[inline(never)]
#[track_caller]
fn wait(barrier: *mut u8, parity: u32) {
    barriers::wait(barrier.addr(), parity, false, Location::caller());
}

#[inline(never)]
#[track_caller]
fn try_wait(barrier: *mut u8, parity: u32) -> u32 {
    barriers::wait(barrier.addr(), parity, true, Location::caller()).into()
}

macro_rules! methods {
    ($($(#[$doc:meta])* $name:ident($($argument:ident)?);)*) => {$(
        $(#[$doc])*
        ///
        /// # Safety
        ///
        /// See [the type](Self#safety).
        #[inline(always)]
        #[track_caller]
        pub unsafe fn $name(&self $(, $argument: u32)?) {
            $name(self.address() $(, $argument)?);
        }
    )*};
}

impl Mbarrier {
    #[inline(always)]
    pub(super) fn address(&self) -> *mut u8 {
        self.0.get().cast()
    }

    methods! {
        /// Starts phase 0. Each phase takes `count` arrivals. One thread calls this, and
        /// [`fence::mbarrier_init`](crate::fence::mbarrier_init) if copies or other blocks will use it.
        init(count);
        /// Frees its memory for another use, or for another `init`.
        invalidate();
        /// Arrives. This thread's earlier writes are visible to the threads of its block that wait for the phase.
        arrive();
        /// Arrives at the same barrier in the cluster's block of this rank. For that block to see this
        /// thread's writes, both need [`fence::threadfence_cluster`](crate::fence::threadfence_cluster).
        arrive_in(block_rank);
        /// Makes the current phase wait for that many more bytes.
        expect_tx(bytes);
        /// [`Self::expect_tx`], and then [`Self::arrive`].
        arrive_expect_tx(bytes);
        /// Waits until the current phase is not of this parity, 0 or 1. So to wait for phase `n`, give
        /// `n % 2`; and on a new barrier, 1 returns at once.
        wait(parity);
    }

    /// As [`Self::wait`], but it may give up. Returns whether the phase is complete.
    ///
    /// # Safety
    ///
    /// See [the type](Self#safety).
    #[inline(always)]
    #[track_caller]
    pub unsafe fn try_wait(&self, parity: u32) -> bool {
        try_wait(self.address(), parity) != 0
    }
}
