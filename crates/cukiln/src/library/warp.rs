//! Operations among the 32 threads of a warp.
//!
//! Bit `n` of a `mask` names lane `n`. Every lane that it names and that has not returned must make
//! the same call with the same mask. The forms without `_sync` name the whole warp. A value read
//! from a lane that takes no part is unspecified; on the CPU executor it has every bit set.
//!
//! [`reduce`], [`scan`], [`broadcast`] and [`sort_by`] take any [`Shuffle`] type. Every lane of the
//! warp must call them, and they panic if one has returned.

use super::ranks;
pub use super::shuffle::Shuffle;
pub use super::warp_collectives::{Scan, broadcast, reduce, scan, sort_by};
use crate::cpu::{self, Lanes};

const ALL: u32 = u32::MAX;

/// The thread's index in its warp, 0 to 31.
#[inline(never)]
pub fn lane_id() -> u32 {
    cpu::with_thread(|thread| thread.rank() % 32)
}

/// The warp's index in its block.
#[inline(always)]
pub fn warp_id() -> u32 {
    use super::thread::{blockDim_x, blockDim_y, threadIdx_x, threadIdx_y, threadIdx_z};
    (threadIdx_x() + blockDim_x() * (threadIdx_y() + blockDim_y() * threadIdx_z())) / 32
}

/// The number of lanes in this warp: 32, but for the last warp of a block that is no multiple of that.
#[inline(always)]
pub fn size() -> u32 {
    (ranks::size() - (ranks::rank() & !31)).min(32)
}

/// The lanes below this one.
#[inline(always)]
pub fn lanemask_lt() -> u32 {
    (1 << lane_id()) - 1
}

/// The lanes that happen to run this call together. On the CPU executor that is this lane alone.
#[inline(never)]
pub fn active_mask() -> u32 {
    1 << lane_id()
}

fn exchange(operation: &'static str, mask: u32, value: u64) -> Lanes {
    cpu::warp_exchange(operation, mask, &[value])
}

/// Waits for the lanes in `mask`, and makes their earlier writes visible to each other.
#[inline(never)]
pub fn sync_mask(mask: u32) {
    exchange(cpu::WARP_BARRIER, mask, 0);
}

#[inline(never)]
fn elect_lane(mask: u32) -> u32 {
    (exchange("warp::elect_sync", mask, 0).holding(0).trailing_zeros() == lane_id()).into()
}

/// True in one lane of `mask`, which for one mask is always the same. The assembler knows that, so a
/// copy that is started under it takes fewer instructions than under `lane_id() == 0`.
#[inline(always)]
pub fn elect_sync(mask: u32) -> bool {
    elect_lane(mask) != 0
}

/// [`elect_sync`] over the whole warp.
#[inline(always)]
pub fn elect() -> bool {
    elect_sync(ALL)
}

/// `source` is `None` where the instruction falls back to the lane's own value.
fn shuffle_from(operation: &'static str, mask: u32, value: u32, source: Option<u32>) -> u32 {
    let lanes = exchange(operation, mask, value.into());
    let Some(source) = source.filter(|lane| *lane < 32) else { return value };
    lanes.of(source).map_or(u32::MAX, |values| values[0] as u32)
}

/// The `value` of lane `source`.
#[inline(never)]
pub fn shuffle_sync(mask: u32, value: u32, source: u32) -> u32 {
    shuffle_from("warp::shuffle_sync", mask, value, Some(source % 32))
}

/// The `value` of the lane whose index is this lane's xor `lane_mask`.
#[inline(never)]
pub fn shuffle_xor_sync(mask: u32, value: u32, lane_mask: u32) -> u32 {
    shuffle_from("warp::shuffle_xor_sync", mask, value, Some(lane_id() ^ (lane_mask % 32)))
}

/// The `value` of the lane `delta` above, or this lane's own if there is none.
#[inline(never)]
pub fn shuffle_down_sync(mask: u32, value: u32, delta: u32) -> u32 {
    shuffle_from("warp::shuffle_down_sync", mask, value, Some(lane_id() + delta % 32))
}

/// The `value` of the lane `delta` below, or this lane's own if there is none.
#[inline(never)]
pub fn shuffle_up_sync(mask: u32, value: u32, delta: u32) -> u32 {
    shuffle_from("warp::shuffle_up_sync", mask, value, lane_id().checked_sub(delta % 32))
}

macro_rules! shuffles {
    ($base:ident($lane:ident): $whole:ident, $f32_sync:ident, $f32:ident,
     $u64_sync:ident, $u64:ident, $f64_sync:ident, $f64:ident) => {
        #[doc = concat!("[`", stringify!($base), "`] for `f32`.")]
        #[inline(always)]
        pub fn $f32_sync(mask: u32, value: f32, $lane: u32) -> f32 {
            f32::from_bits($base(mask, value.to_bits(), $lane))
        }

        #[doc = concat!("[`", stringify!($base), "`] for `u64`.")]
        #[inline(always)]
        pub fn $u64_sync(mask: u32, value: u64, $lane: u32) -> u64 {
            let low = $base(mask, value as u32, $lane);
            u64::from(low) | u64::from($base(mask, (value >> 32) as u32, $lane)) << 32
        }

        #[doc = concat!("[`", stringify!($base), "`] for `f64`.")]
        #[inline(always)]
        pub fn $f64_sync(mask: u32, value: f64, $lane: u32) -> f64 {
            f64::from_bits($u64_sync(mask, value.to_bits(), $lane))
        }

        shuffles!(@whole $lane: $whole = $base(u32), $f32 = $f32_sync(f32),
            $u64 = $u64_sync(u64), $f64 = $f64_sync(f64));
    };
    (@whole $lane:ident: $($name:ident = $masked:ident($type:ty)),*) => {$(
        #[doc = concat!("[`", stringify!($masked), "`] over the whole warp.")]
        #[inline(always)]
        pub fn $name(value: $type, $lane: u32) -> $type {
            $masked(ALL, value, $lane)
        }
    )*};
}

shuffles!(shuffle_sync(source): shuffle, shuffle_f32_sync, shuffle_f32,
    shuffle_u64_sync, shuffle_u64, shuffle_f64_sync, shuffle_f64);
shuffles!(shuffle_xor_sync(lane_mask): shuffle_xor, shuffle_xor_f32_sync, shuffle_xor_f32,
    shuffle_xor_u64_sync, shuffle_xor_u64, shuffle_xor_f64_sync, shuffle_xor_f64);
shuffles!(shuffle_down_sync(delta): shuffle_down, shuffle_down_f32_sync, shuffle_down_f32,
    shuffle_down_u64_sync, shuffle_down_u64, shuffle_down_f64_sync, shuffle_down_f64);
shuffles!(shuffle_up_sync(delta): shuffle_up, shuffle_up_f32_sync, shuffle_up_f32,
    shuffle_up_u64_sync, shuffle_up_u64, shuffle_up_f64_sync, shuffle_up_f64);

/// The lanes whose `predicate` is true.
#[inline(never)]
pub fn ballot_sync(mask: u32, predicate: bool) -> u32 {
    exchange("warp::ballot_sync", mask, predicate.into()).holding(1)
}

/// Whether every lane's `predicate` is true.
#[inline(never)]
pub fn all_sync(mask: u32, predicate: bool) -> bool {
    exchange("warp::all_sync", mask, predicate.into()).holding(0) == 0
}

/// Whether some lane's `predicate` is true.
#[inline(never)]
pub fn any_sync(mask: u32, predicate: bool) -> bool {
    exchange("warp::any_sync", mask, predicate.into()).holding(1) != 0
}

/// [`ballot_sync`] over the whole warp.
#[inline(always)]
pub fn ballot(predicate: bool) -> u32 {
    ballot_sync(ALL, predicate)
}

/// [`all_sync`] over the whole warp.
#[inline(always)]
pub fn all(predicate: bool) -> bool {
    all_sync(ALL, predicate)
}

/// [`any_sync`] over the whole warp.
#[inline(always)]
pub fn any(predicate: bool) -> bool {
    any_sync(ALL, predicate)
}

/// The lanes whose `value` equals this lane's.
#[inline(never)]
pub fn match_any_sync(mask: u32, value: u32) -> u32 {
    match_any_i64_sync(mask, value.into())
}

/// [`match_any_sync`] for 64 bits.
#[inline(never)]
pub fn match_any_i64_sync(mask: u32, value: u64) -> u32 {
    exchange("warp::match_any_sync", mask, value).holding(value)
}

/// The lanes that take part if all have the same `value`, or else 0.
#[inline(never)]
pub fn match_all_sync(mask: u32, value: u32) -> u32 {
    match_all_i64_sync(mask, value.into())
}

/// [`match_all_sync`] for 64 bits.
#[inline(never)]
pub fn match_all_i64_sync(mask: u32, value: u64) -> u32 {
    let lanes = exchange("warp::match_all_sync", mask, value);
    if lanes.first_values().all(|other| other == value) { lanes.holding(value) } else { 0 }
}

macro_rules! reductions {
    ($($name:ident($type:ty): $doc:literal, $combine:expr;)*) => {$(
        #[doc = concat!("The ", $doc, " of the lanes' values.")]
        #[inline(never)]
        pub fn $name(mask: u32, value: $type) -> $type {
            let lanes = exchange(concat!("warp::", stringify!($name)), mask, value as u64);
            lanes.first_values().map(|value| value as $type).reduce($combine).unwrap_or(value)
        }
    )*};
}

reductions! {
    redux_sync_add(u32): "wrapping sum", u32::wrapping_add;
    redux_sync_min_u32(u32): "least", u32::min;
    redux_sync_min_i32(i32): "least", i32::min;
    redux_sync_max_u32(u32): "greatest", u32::max;
    redux_sync_max_i32(i32): "greatest", i32::max;
    redux_sync_and(u32): "bitwise and", |a, b| a & b;
    redux_sync_or(u32): "bitwise or", |a, b| a | b;
    redux_sync_xor(u32): "bitwise xor", |a, b| a ^ b;
}
