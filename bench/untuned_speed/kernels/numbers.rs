//! Big integers, and arithmetic modulo a word.

use cukiln::prelude::*;

cukiln::launchers!();

pub type U256 = [u64; 4];

/// The prime of the curve BN254, and minus its inverse modulo 2⁶⁴.
const PRIME: U256 =
    [0x3c20_8c16_d87c_fd47, 0x9781_6a91_6871_ca8d, 0xb850_45b6_8181_585d, 0x3064_4e72_e131_a029];
const INVERSE: u64 = 0x87d2_0782_e486_6389;

fn multiply_add(a: u64, b: u64, c: u64, carry: u64) -> (u64, u64) {
    let wide = u128::from(a) * u128::from(b) + u128::from(c) + u128::from(carry);
    (wide as u64, (wide >> 64) as u64)
}

fn montgomery_product(a: &U256, b: &U256) -> U256 {
    let mut sum = [0; 4];
    for digit in b {
        let mut top = 0;
        for (sum, limb) in sum.iter_mut().zip(a) {
            (*sum, top) = multiply_add(*limb, *digit, *sum, top);
        }
        let factor = sum[0].wrapping_mul(INVERSE);
        let (_, mut carry) = multiply_add(factor, PRIME[0], sum[0], 0);
        for at in 1..4 {
            (sum[at - 1], carry) = multiply_add(factor, PRIME[at], sum[at], carry);
        }
        sum[3] = top + carry;
    }
    let mut borrow = false;
    let reduced = std::array::from_fn(|at| {
        let limb;
        (limb, borrow) = sum[at].borrowing_sub(PRIME[at], borrow);
        limb
    });
    if borrow { sum } else { reduced }
}

#[kernel]
pub fn field_powers(values: &[U256], rounds: u32, mut powers: DisjointSlice<U256>) {
    for (index, out) in powers.iter_mut() {
        *out =
            (0..rounds).fold(values[index], |value, _| montgomery_product(&value, &values[index]));
    }
}

/// Whether each odd number passes Fermat's test to base 2.
#[kernel]
pub fn fermat_test(numbers: &[u32], mut passes: DisjointSlice<u32>) {
    for (index, out) in passes.iter_mut() {
        let modulus = u64::from(numbers[index]);
        let (mut result, mut base, mut exponent) = (1, 2, modulus - 1);
        while exponent > 0 {
            if exponent % 2 == 1 {
                result = result * base % modulus;
            }
            base = base * base % modulus;
            exponent /= 2;
        }
        *out = u32::from(result == 1);
    }
}
