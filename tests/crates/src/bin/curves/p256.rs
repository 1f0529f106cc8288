//! P-256: scalars, a shared point as in Diffie-Hellman, and point compression.

use crates_test::{Input, Output, case};
use p256::elliptic_curve::PrimeField;
use p256::elliptic_curve::group::GroupEncoding;
use p256::{AffinePoint, ProjectivePoint, Scalar};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let [a, b] = [(); 2].map(|()| Scalar::from_repr(input.array::<32>().into()).unwrap());
    out.bytes(&(a * b.invert().unwrap()).to_repr());
    let public = (ProjectivePoint::GENERATOR * a).to_affine().to_bytes();
    out.bytes(&public);
    let decoded = AffinePoint::from_bytes(&public).unwrap();
    out.bytes(&(decoded * b + ProjectivePoint::GENERATOR).to_affine().to_bytes());
}

case!(run);
