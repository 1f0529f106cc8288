//! Index arithmetic that codegen narrows, and idioms that it rewrites. See `tests/codegen` for the capitals.
// RUN: --arch sm_90

use std::cmp::Ordering;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use cukiln::prelude::*;

fn mix(state: u64, value: u64) -> u64 {
    state.rotate_left(7) ^ value
}

fn halves(state: u64) -> u32 {
    (state ^ state >> 32) as u32
}

/// The pixels around one, in rows of `side`. Past an edge, it repeats that edge.
pub fn around(pixels: &[u32], side: usize, index: usize) -> u32 {
    let clamp = |at: usize, by: isize| at.saturating_add_signed(by).min(side - 1);
    let mut sum = 0u32;
    for down in -2..3 {
        for across in -2..3 {
            let pixel = pixels[clamp(index / side, down) * side + clamp(index % side, across)];
            sum = sum.wrapping_add(pixel);
        }
    }
    sum
}

/// The same for the nearest nine, on a torus.
pub fn wrapped(pixels: &[u32], side: usize, index: usize) -> u32 {
    let around = |at: usize| {
        [at.checked_sub(1).unwrap_or(side - 1), at, if at + 1 == side { 0 } else { at + 1 }]
    };
    let (rows, columns) = (around(index / side), around(index % side));
    let all = rows.iter().flat_map(|y| columns.iter().map(move |x| pixels[y * side + x]));
    all.fold(0, u32::wrapping_add)
}

/// Products that undo a division, which pass 32 bits just where their terms do.
pub fn undivided(a: u32, b: u32) -> u32 {
    let (whole, side) = (u64::from(a), u64::from(b / 2).max(1));
    let (row, half_row) = (whole / side, whole / 2 / side);
    let factors = [
        row + 1,
        half_row + 1,
        half_row + 2,
        half_row.max(2),
        half_row.saturating_sub(1).min(side),
        if a.is_multiple_of(3) { half_row } else { 3 },
        half_row.wrapping_sub(2),
    ];
    halves(factors.iter().fold(0, |state, it| mix(state, it.wrapping_mul(side) / 3)))
}

macro_rules! cast_to_each {
    ($float:expr; $($to:ty)*) => { [$($float as $to as u64),*] };
}

pub fn cast(a: u32, b: u32) -> u32 {
    let single = f32::from_bits(a);
    let double = f64::from_bits(f64::from(single).to_bits() ^ u64::from(b % 4));
    let singles = cast_to_each!(single; i8 u8 i16 u16 i32 u32 i64 u64);
    let doubles = cast_to_each!(double; i8 u8 i16 u16 i32 u32 i64 u64);
    halves(singles.iter().chain(&doubles).fold(0, |state, it| mix(state, *it)))
}

/// Results on both sides of what 32 bits hold, signed and unsigned.
pub fn of_words(a: u32, b: u32) -> u32 {
    let (wide, other) = (u64::from(a), u64::from(b));
    let (half, third) = (wide / 2, other / 3);
    let apart = half.cast_signed() - third.cast_signed();
    let results = [
        wide + other,
        (half + third) / 7,
        (wide + 1) % (third + 1),
        wide.wrapping_sub(other) >> 3,
        wide.saturating_sub(other) + 1,
        apart.cast_unsigned().min(third),
        apart.cast_unsigned().max(half),
        (apart >> 2).cast_unsigned(),
        apart.max(-5).cast_unsigned(),
        (apart as f32).to_bits().into(),
        ((half + third) as f32).to_bits().into(),
        (apart < third.cast_signed() - 9).into(),
        (half << (other % 3)) / 5,
        (wide % 65_537) * (other % 65_537) / 3,
    ];
    halves(results.iter().fold(0, |state, it| mix(state, *it)))
}

pub fn every_fifth(input: &[u32], indices: &[u32], weights: &[u32], first: usize) -> u32 {
    let own = indices.iter().zip(weights).skip(first).step_by(5);
    own.fold(0, |sum, (at, weight)| sum.rotate_left(3) ^ input[*at as usize].wrapping_mul(*weight))
}

pub fn ordered(a: u32, b: u32) -> u32 {
    let unsigned = match a.cmp(&b) {
        Ordering::Less => b / 3,
        Ordering::Equal => 7,
        Ordering::Greater => a / 5,
    };
    match a.cast_signed().cmp(&b.cast_signed()) {
        Ordering::Less => unsigned / 11,
        Ordering::Equal => unsigned + 1,
        Ordering::Greater => unsigned % 13,
    }
}

#[derive(Clone, Copy)]
#[repr(C, u32)]
pub enum Step {
    Add(u32),
    Divide(u32),
    Turn(u32),
}

pub fn stepped(steps: &[Step], first: u32) -> u32 {
    steps.iter().fold(first, |value, step| match *step {
        Step::Add(by) => value.wrapping_add(by),
        Step::Divide(by) => value / (by | 1),
        Step::Turn(by) => value.rotate_left(by) % (by | 1),
    })
}

pub fn rounded(bits: u32) -> u32 {
    let single = f32::from_bits(bits);
    let double = f64::from(single).next_down().round();
    if single.is_nan() { 0 } else { single.round().to_bits() ^ halves(double.to_bits()) }
}

#[cuda_module]
pub mod kernels {
    use super::*;

    // A body that divides in 32 bits, and one for all other launches.
    // KERNEL: filters
    // COUNT: 50 ld.global.nc
    // HAS: 1073741824 ... div.u32 ... max.u32 ... ld.global.nc ... div.u64
    #[kernel]
    pub fn filters(pixels: &[u32], side: usize, mut output: DisjointSlice<u32>) {
        for (index, out) in output.iter_mut() {
            *out = around(pixels, side, index);
        }
    }

    // With a narrow image, each index of the first body has 32 bits. The other sums its own again.
    // KERNEL: torus
    // HAS: 32768 ... div.u32 ... prmt.b32
    #[kernel]
    pub fn torus(pixels: &[u32], side: usize, mut output: DisjointSlice<u32>) {
        for (index, out) in output.iter_mut() {
            *out = wrapped(pixels, side, index);
        }
    }

    // Only NaN needs a select, and only in 64 bits.
    // KERNEL: casts
    // COUNT: 8 cvt.rzi
    // LACKS: setp.gt.f
    #[kernel]
    pub fn casts(pairs: &[[u32; 2]], mut output: DisjointSlice<[u32; 2]>) {
        let index = thread::index_1d();
        if let (Some(&[a, b]), Some(out)) = (pairs.get(index.get()), output.get_mut(index)) {
            *out = [cast(a, b), undivided(a, b)];
        }
    }

    // The cast takes the sign away for nothing.
    // KERNEL: magnitudes
    // HAS: abs.f32 ... cvt.rzi.u32.f32
    #[kernel]
    pub fn magnitudes(number: f32, sums: &[AtomicU32]) {
        sums[0].store(number.abs() as u32, Relaxed);
    }

    // Nothing is gained from a second body.
    // KERNEL: words
    // LACKS: 1073741824
    // HAS: cvt.rn.f32.s32
    #[kernel]
    pub fn words(pairs: &[[u32; 2]], mut output: DisjointSlice<[u32; 3]>) {
        for (index, out) in output.iter_mut() {
            let [a, b] = pairs[index];
            *out = [of_words(a, b), ordered(a, b), rounded(a)];
        }
    }

    // A batch loads its four indices before it checks any.
    // KERNEL: fifths
    // HAS: +20]; ... +40]; ... +60]; ... trap;
    // LACKS: +20]; ... trap; ... +40]; ... trap; ... +60]; ... trap; ... +20]; ... trap; ... +40]; ... trap; ... +60];
    #[kernel]
    pub fn fifths(input: &[u32], indices: &[u32], weights: &[u32], mut output: DisjointSlice<u32>) {
        let index = thread::index_1d();
        let first = index.get();
        if let Some(out) = output.get_mut(index) {
            *out = every_fifth(input, indices, weights, first);
        }
    }

    // The check of the loaded index is the only one that guards the second load, which must stay behind it.
    // KERNEL: implied
    // LACKS: ld.global.nc ... ld.global.nc ... @%p
    #[kernel]
    pub fn implied(input: &[u32], offsets: &[u32], len: usize, sums: &[AtomicU32]) {
        let (input, sum, at) = (&input[..len], &sums[0], thread::threadIdx_x() as usize);
        sum.store(input[at + offsets[at] as usize] ^ input[at], Relaxed);
    }

    // KERNEL: steps
    // LACKS: exit;
    #[kernel]
    pub fn steps(steps: &[Step], mut output: DisjointSlice<u32>) {
        for (index, out) in output.iter_mut() {
            *out = stepped(steps, index as u32);
        }
    }
}

// RUN: --arch sm_90 --disable small_launches --disable zip_skips --disable impossible_cases
// KERNEL: filters
// COUNT: 25 ld.global.nc
// LACKS: max.u32
// KERNEL: fifths
// LACKS: +60];
// KERNEL: steps
// HAS: exit;
// RUN: --arch sm_90 --disable saturating_casts --disable repeated_sums
// KERNEL: casts
// HAS: setp.gt.f
// KERNEL: torus
// LACKS: prmt.b32
