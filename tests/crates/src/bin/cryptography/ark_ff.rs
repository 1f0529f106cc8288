//! The scalar field of BN254.

use ark_bn254::Fr;
use ark_ff::{AdditiveGroup, BigInt, Field, PrimeField};
use crates_test::{Input, Output, case};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let mut element = || Fr::new(BigInt([input.u64(), input.u64(), input.u64(), input.u64() >> 4]));
    let (a, b) = (element(), element());
    let limbs = |value: Fr| value.into_bigint().0;
    out.put([a + b, a - b, a * b, -a.square(), b.double(), a / b].map(limbs));
    out.put(limbs(a.pow([input.u64()]) + Fr::from(input.u64())));
    out.put([a.inverse(), b.sqrt()].map(|value| value.map(limbs)));
    out.put([a == b, a < b, a * b == b * a]);
}

case!(run);
