//! Numbers of varying length: products, division, modular powers and decimal text.

use crates_test::{Input, Output, heap_case};
use num_bigint::{BigInt, BigUint};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let a = BigUint::from_bytes_le(input.message(300));
    let b = BigUint::from_bytes_le(input.message(300));
    let modulus = BigUint::from_bytes_le(input.take(32)) | BigUint::from(1u8);
    out.bytes(&(&a * &b).to_bytes_le());
    out.bytes(&(&a / &modulus).to_bytes_le());
    out.bytes(&a.modpow(&input.u64().into(), &modulus).to_bytes_le());
    out.bytes(&(BigInt::from(a.sqrt()) - BigInt::from(b >> 1000)).to_signed_bytes_le());
    out.bytes(modulus.to_str_radix(10).as_bytes());
}

heap_case!(run);
