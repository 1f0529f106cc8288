//! Scalars, and products of points in Edwards, Montgomery and Ristretto form.

use crates_test::{Input, Output, case};
use curve25519_dalek::edwards::CompressedEdwardsY;
use curve25519_dalek::{EdwardsPoint, RistrettoPoint, Scalar};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let a = Scalar::from_bytes_mod_order(input.array());
    let b = Scalar::from_bytes_mod_order_wide(&input.array());
    out.bytes((a * b + a.invert()).as_bytes());
    let point = EdwardsPoint::mul_base(&a);
    out.bytes((point * b + point).compress().as_bytes());
    out.bytes(point.to_montgomery().mul_clamped(input.array()).as_bytes());
    out.bytes(RistrettoPoint::mul_base(&b).compress().as_bytes());
    let decoded = CompressedEdwardsY(input.array()).decompress();
    out.put(decoded.map(|other| (other + point).compress().to_bytes()));
}

case!(run);
