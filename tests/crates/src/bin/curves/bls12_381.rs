//! Scalars, both groups, and pairings.

use bls12_381::{G1Affine, G1Projective, G2Affine, G2Projective, Scalar, pairing};
use crates_test::{Input, Output, case};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let a = Scalar::from_bytes_wide(&input.array());
    out.bytes(&(a.square() + a.invert().unwrap()).to_bytes());
    let p = G1Affine::from(G1Projective::generator() * a);
    out.bytes(&p.to_compressed());

    // In few threads, as an unoptimised host is slow at this.
    if input.below(32) == 0 {
        let b = a + Scalar::from(input.below(2) as u64);
        let q = G2Affine::from(G2Projective::generator() * b);
        out.bytes(&q.to_compressed());
        out.put(pairing(&p, &G2Affine::generator()) == pairing(&G1Affine::generator(), &q));
    }
}

case!(run);
