//! What the threads of a block do together: phases of [`SharedMemory`](crate::SharedMemory), and
//! collectives.
//!
//! Each works in a block of any size and shape, in the order of [`rank`]. Every thread of the block
//! must make the call; otherwise the kernel panics. The collectives bring their own shared memory:
//! 32 values for each type, and 1,024 for a sort.

use std::cmp::Ordering;

pub use super::layout::{Layout, Tile};
use super::meeting::{meet_to_read, meet_to_write};
pub use super::phases::{Fill, SharedView, Update, Writes, phase};
pub use super::ranks::{rank, size};
use super::shared::storage_of;
use super::warp::{self, Scan, Shuffle};
use super::{sorting, warp_collectives};

/// Which threads write, and to which slots. Its value is a meeting's purpose.
#[derive(Clone, Copy)]
enum Writers {
    /// One of each warp, to the warp's slot.
    EachWarp,
    /// Each thread, to its own.
    EachThread,
    /// The thread of this rank, to the first.
    One(u32),
}

/// Has the `writers` put their values in `SLOTS` slots, and returns those once all have.
///
/// No caller's code runs between the two meetings, so nothing reads a slot while it is written.
///
/// # Safety
///
/// `slot` must be this thread's as `writers` describes it, and less than `SLOTS`. Only the slots that
/// `writers` describes may be read.
#[inline(always)]
#[track_caller]
unsafe fn publish<T: Shuffle, const SLOTS: usize>(
    writers: Writers,
    slot: Option<u32>,
    value: T,
) -> *const T {
    let purpose = match writers {
        Writers::One(rank) => u64::from(rank),
        Writers::EachWarp => 1 << 32,
        Writers::EachThread => 2 << 32,
    };
    let slots = storage_of::<[T; SLOTS], Writers, 0>().cast::<T>();
    meet_to_write(purpose, slots.cast());
    if let Some(slot) = slot {
        // SAFETY: all threads have met with the same writers, so no other has this slot.
        unsafe { slots.add(slot as usize).write(value) };
    }
    meet_to_read(purpose, slots.cast());
    slots
}

/// Every warp's `value` from its lane `lane`, in order.
#[inline(always)]
#[track_caller]
fn of_each_warp<T: Shuffle>(value: T, lane: u32) -> impl Fn(u32) -> T {
    let slot = (warp::lane_id() == lane).then_some(rank() / 32);
    // SAFETY: a block has at most 32 warps, and each has that lane.
    let slots = unsafe { publish::<T, 32>(Writers::EachWarp, slot, value) };
    // SAFETY: the callers ask only for the block's warps.
    move |warp| unsafe { slots.add(warp as usize).read() }
}

/// Gives every thread all threads' values, combined in order. `combine` must be associative.
#[inline(always)]
#[track_caller]
pub fn reduce<T: Shuffle>(value: T, combine: impl Fn(T, T) -> T) -> T {
    let of_warp = of_each_warp(warp_collectives::reduce_to_first(value, &combine), 0);
    let mut total = of_warp(0);
    let (mut first, warps) = (1, size().div_ceil(32));
    // Unrolled any further, this would hold all warps' values, and so cost the kernel resident blocks.
    while first < warps {
        super::hint::unroll(1);
        for step in 0..4 {
            if first + step < warps {
                total = combine(total, of_warp(first + step));
            }
        }
        first += 4;
    }
    total
}

/// Combines the values up to each thread, in order. `combine` must be associative.
#[inline(always)]
#[track_caller]
pub fn scan<T: Shuffle>(value: T, combine: impl Fn(T, T) -> T) -> Scan<T> {
    let (mut exclusive, mut inclusive) = warp_collectives::prefixes(value, &combine);
    let of_warp = of_each_warp(inclusive, warp::size() - 1);
    let (own_warp, mut total) = (rank() / 32, of_warp(0));
    let mut before = total;
    for warp in 1..size().div_ceil(32) {
        if warp == own_warp {
            before = total;
        }
        total = combine(total, of_warp(warp));
    }
    if own_warp > 0 {
        exclusive = Some(exclusive.map_or(before, |in_warp| combine(before, in_warp)));
        inclusive = combine(before, inclusive);
    }
    Scan { exclusive, inclusive, total }
}

/// The `value` of the thread whose rank is `source`. All threads must name the same one.
#[inline(always)]
#[track_caller]
pub fn broadcast<T: Shuffle>(value: T, source: u32) -> T {
    assert!(source < size(), "the block has no such thread");
    // SAFETY: that thread exists, and writes the slot that is read.
    unsafe { publish::<T, 32>(Writers::One(source), (rank() == source).then_some(0), value).read() }
}

/// Sorts all threads' items, so that the thread of rank 0 gets the first `N`. Equal items may change
/// places.
#[inline(always)]
#[track_caller]
pub fn sort_by<T: Shuffle, const N: usize>(
    items: [T; N],
    compare: impl Fn(&T, &T) -> Ordering,
) -> [T; N] {
    // A block of one warp would otherwise never meet.
    meet_to_write(0, std::ptr::null());
    let exchange = |item: T, flips: u32| {
        if flips < 32 {
            return warp_collectives::swap_in_warp(item, flips);
        }
        // SAFETY: a block has at most 1,024 threads, and the slot that is read is one's own.
        unsafe {
            let slots = publish::<T, 1024>(Writers::EachThread, Some(rank()), item);
            slots.add((rank() ^ flips).min(size() - 1) as usize).read()
        }
    };
    sorting::sort(items, (rank(), size()), exchange, compare)
}
