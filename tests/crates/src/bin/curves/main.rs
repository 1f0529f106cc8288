//! Elliptic curves and signatures.

mod bls12_381;
mod ed25519_dalek;
mod k256;
mod p256;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    crates_test::run(&[bls12_381::CASE, ed25519_dalek::CASE, k256::CASE, p256::CASE])
}
