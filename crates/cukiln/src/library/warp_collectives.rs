//! Reductions, scans, broadcasts and sorts among the lanes of a warp. `warp` exports them.

use std::cmp::Ordering;

use super::shuffle::Shuffle;
use super::sorting;
use super::warp::{ballot, lane_id, shuffle, shuffle_down, shuffle_up, shuffle_xor, size};

/// What a scan gives each thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Scan<T> {
    /// The values of the threads before this one, combined; `None` in the first.
    pub exclusive: Option<T>,
    /// Those and this thread's own.
    pub inclusive: T,
    /// The values of all threads.
    pub total: T,
}

#[inline(always)]
#[track_caller]
fn require_every_lane() {
    assert!(ballot(true).count_ones() == size(), "every lane of the warp must make this call");
}

/// The reduction, in lane 0 alone.
#[inline(always)]
pub(super) fn reduce_to_first<T: Shuffle>(mut value: T, combine: &impl Fn(T, T) -> T) -> T {
    let lanes_from_here = size() - lane_id();
    for step in 0..5 {
        super::hint::unroll(0);
        let later = value.shuffle(|word| shuffle_down(word, 1 << step));
        if 1 << step < lanes_from_here {
            value = combine(value, later);
        }
    }
    value
}

/// The exclusive and the inclusive scan.
#[inline(always)]
pub(super) fn prefixes<T: Shuffle>(mut value: T, combine: &impl Fn(T, T) -> T) -> (Option<T>, T) {
    for step in 0..5 {
        super::hint::unroll(0);
        let earlier = value.shuffle(|word| shuffle_up(word, 1 << step));
        if lane_id() >= 1 << step {
            value = combine(earlier, value);
        }
    }
    let before = value.shuffle(|word| shuffle_up(word, 1));
    ((lane_id() > 0).then_some(before), value)
}

/// Gives every lane all lanes' values, combined in the lanes' order. `combine` must be associative.
#[inline(always)]
#[track_caller]
pub fn reduce<T: Shuffle>(value: T, combine: impl Fn(T, T) -> T) -> T {
    require_every_lane();
    reduce_to_first(value, &combine).shuffle(|word| shuffle(word, 0))
}

/// Combines the values up to each lane, in the lanes' order. `combine` must be associative.
#[inline(always)]
#[track_caller]
pub fn scan<T: Shuffle>(value: T, combine: impl Fn(T, T) -> T) -> Scan<T> {
    require_every_lane();
    let (exclusive, inclusive) = prefixes(value, &combine);
    Scan { exclusive, inclusive, total: inclusive.shuffle(|word| shuffle(word, size() - 1)) }
}

/// The `value` of lane `source`, which must exist.
#[inline(always)]
#[track_caller]
pub fn broadcast<T: Shuffle>(value: T, source: u32) -> T {
    require_every_lane();
    assert!(source < size(), "the warp has no such lane");
    value.shuffle(|word| shuffle(word, source))
}

/// Sorts all lanes' items, so that lane 0 gets the first `N`. Equal items may change places.
#[inline(always)]
#[track_caller]
pub fn sort_by<T: Shuffle, const N: usize>(
    items: [T; N],
    compare: impl Fn(&T, &T) -> Ordering,
) -> [T; N] {
    require_every_lane();
    sorting::sort(items, (lane_id(), size()), swap_in_warp, compare)
}

/// The item of the lane that is this one xor `flips`, or this lane's own if there is none.
#[inline(always)]
pub(super) fn swap_in_warp<T: Shuffle>(item: T, flips: u32) -> T {
    let exists = lane_id() ^ flips < size();
    item.shuffle(|word| {
        let theirs = shuffle_xor(word, flips);
        if exists { theirs } else { word }
    })
}
