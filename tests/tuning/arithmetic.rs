//! Arithmetic that codegen does in fewer instructions. See `tests/codegen` for the capitals.
// RUN: --arch sm_90

use cukiln::prelude::*;

/// Quotients and remainders by one divisor, of a dividend with more and more of its bits flipped.
pub fn divided(dividend: u64, divisor: u64, mut flips: u32) -> u64 {
    let mut state = 0u64;
    while flips > 0 && divisor > 0 {
        flips /= 2;
        let mixed = dividend ^ u64::from(flips);
        state = state.rotate_left(9) ^ (mixed / divisor) ^ (mixed % divisor).rotate_left(31);
    }
    state
}

pub fn power(base: u64, mut exponent: u32, modulus: u64) -> u64 {
    let product = |a: u64, b: u64| (u128::from(a) * u128::from(b) % u128::from(modulus)) as u64;
    let (mut base, mut result) = (base, 1);
    while exponent > 0 {
        if exponent % 2 == 1 {
            result = product(result, base);
        }
        (base, exponent) = (product(base, base), exponent / 2);
    }
    result
}

/// Each byte with weights on both sides of what a byte holds, and fields that are no bytes.
pub fn weighed(a: u32, b: u32) -> [u32; 4] {
    let ([a0, a1, a2, a3], [b0, b1, b2, b3]) =
        (a.to_le_bytes().map(u32::from), b.to_le_bytes().map(u32::from));
    [
        (a0 * 3 + b1 * 4 + a3 * 255).wrapping_add(b),
        (a1 * 128 + b0 * 16 + b3 * 2).wrapping_add(a),
        (a2 + b2 * 256 + b3 * 257).wrapping_add(!a),
        ((a >> 7 & 255) * 5 + (b >> 8 & 127) * 6 + (a >> 25) * 7).wrapping_add(b),
    ]
}

fn root(value: u32, shift: f32) -> Option<f32> {
    let square = value as f32 - shift;
    if square < 0.0 {
        return None;
    }
    Some(square.sqrt() - (value % 5) as f32).filter(|it| *it > 9.0)
}

/// The least root, and the element that has it.
pub fn least_root(values: &[u32], shift: f32) -> [u32; 2] {
    let (mut least, mut found) = (f32::MAX, None);
    for value in values {
        if let Some(root) = root(*value, shift).filter(|it| *it < least) {
            (least, found) = (root, Some(value));
        }
    }
    [least.to_bits(), found.map_or(0, |it| *it)]
}

#[cuda_module]
pub mod kernels {
    use super::*;

    // KERNEL: quotients
    // HAS: div.u64 ... mul.hi.u64
    // LACKS: rem.u64
    #[kernel]
    pub fn quotients(pairs: &[[u64; 2]], flips: u32, mut output: DisjointSlice<u64>) {
        let index = thread::index_1d();
        if let Some(&[dividend, divisor]) = pairs.get(index.get()) {
            *output.get_mut(index).unwrap() = divided(dividend, divisor, flips);
        }
    }

    // Each 128-bit division is a loop that starts by counting leading zeros.
    // KERNEL: powers
    // COUNT: 1 clz.b64
    #[kernel]
    pub fn powers(pairs: &[[u64; 2]], exponent: u32, mut output: DisjointSlice<u64>) {
        let index = thread::index_1d();
        if let Some(&[base, modulus]) = pairs.get(index.get()) {
            *output.get_mut(index).unwrap() = power(base, exponent, modulus.max(1));
        }
    }

    // KERNEL: weights
    // HAS: dp4a.u32.u32
    #[kernel]
    pub fn weights(pairs: &[[u64; 2]], mut output: DisjointSlice<[u32; 4]>) {
        for (index, out) in output.iter_mut() {
            *out = weighed(pairs[index][0] as u32, (pairs[index][1] >> 32) as u32);
        }
    }

    // KERNEL: roots
    // HAS: selp.b64
    #[kernel]
    pub fn roots(values: &[u32], mut output: DisjointSlice<[u32; 2]>) {
        let shift = (thread::threadIdx_x() << 27) as f32;
        *output.get_mut(thread::index_1d()).unwrap() = least_root(values, shift);
    }
}

// RUN: --arch sm_90 --disable reciprocals --disable byte_products --disable choices
// KERNEL: quotients
// LACKS: mul.hi.u64
// KERNEL: powers
// HAS: clz.b64 ... clz.b64 ... clz.b64 ... clz.b64
// KERNEL: weights
// LACKS: dp4a
// KERNEL: roots
// LACKS: selp.b64
