//! What the `f16x2` and `bf16x2` modules have in common.
//!
//! The CPU executor computes in `f64` and narrows through `f32`. To avoid double rounding, both
//! steps round to odd (an inexact result gets its last bit set), and only the last to nearest.

use std::cmp::Ordering;

/// `a + b`, rounded to odd.
pub(super) fn sum_to_odd(a: f64, b: f64) -> f64 {
    // Knuth's two-sum gives what the rounding lost.
    let sum = a + b;
    let part_of_b = sum - a;
    let lost = (a - (sum - part_of_b)) + (b - part_of_b);
    match lost.partial_cmp(&0.0) {
        Some(Ordering::Greater) if sum.to_bits() & 1 == 0 => sum.next_up(),
        Some(Ordering::Less) if sum.to_bits() & 1 == 0 => sum.next_down(),
        _ => sum,
    }
}

/// `value`, rounded to odd. `half`'s own conversion from `f64` rounds twice.
pub(super) fn narrow_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    match value.partial_cmp(&nearest.into()) {
        Some(Ordering::Greater) if nearest.to_bits() & 1 == 0 => nearest.next_up(),
        Some(Ordering::Less) if nearest.to_bits() & 1 == 0 => nearest.next_down(),
        _ => nearest,
    }
}

/// PTX's `min` or `max`, which orders -0 below +0. Rust's may return either zero.
pub(super) fn pick(a: f64, b: f64, wanted: Ordering) -> f64 {
    if b.is_nan() || (!a.is_nan() && a.total_cmp(&b) == wanted) { a } else { b }
}

macro_rules! packed_pair {
    ($half:ident: $fma:ident, $min:ident, $max:ident, $narrow:ident) => {
        /// Two values in one register, `low` in the low bits.
        #[inline(always)]
        pub fn pack(low: $half, high: $half) -> u32 {
            u32::from(low.to_bits()) | u32::from(high.to_bits()) << 16
        }

        /// The low and the high value.
        #[inline(always)]
        pub fn unpack(pair: u32) -> ($half, $half) {
            ($half::from_bits(pair as u16), $half::from_bits((pair >> 16) as u16))
        }

        /// The CPU executor's arithmetic: in `f64`, then rounded. Every NaN is PTX's canonical one.
        fn each<const N: usize>(pairs: [u32; N], operation: fn([f64; N]) -> f64) -> u32 {
            let low = operation(pairs.map(|pair| unpack(pair).0.to_f64()));
            let high = operation(pairs.map(|pair| unpack(pair).1.to_f64()));
            let [low, high] = [low, high].map(|value| match value.is_nan() {
                true => $half::from_bits(0x7fff),
                false => $half::from_f32(super::packed::narrow_to_odd(value)),
            });
            pack(low, high)
        }

        /// The nearest two values, `low` in the low bits. It is one instruction.
        #[inline(never)]
        pub fn $narrow(low: f32, high: f32) -> u32 {
            let half = |value: f32| {
                if value.is_nan() { $half::from_bits(0x7fff) } else { $half::from_f32(value) }
            };
            pack(half(low), half(high))
        }

        /// `a * b + c` in each half, rounded once.
        #[inline(never)]
        pub fn $fma(a: u32, b: u32, c: u32) -> u32 {
            each([a, b, c], |[a, b, c]| super::packed::sum_to_odd(a * b, c))
        }

        /// The smaller value in each half. A number comes before a NaN, and -0 is less than +0.
        #[inline(never)]
        pub fn $min(a: u32, b: u32) -> u32 {
            each([a, b], |[a, b]| super::packed::pick(a, b, std::cmp::Ordering::Less))
        }

        /// The larger value in each half. A number comes before a NaN, and -0 is less than +0.
        #[inline(never)]
        pub fn $max(a: u32, b: u32) -> u32 {
            each([a, b], |[a, b]| super::packed::pick(a, b, std::cmp::Ordering::Greater))
        }
    };
}
pub(super) use packed_pair;
