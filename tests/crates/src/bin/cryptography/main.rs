//! Ciphers, cryptographic hashes and field arithmetic.

mod aes;
mod ark_ff;
mod blake3;
mod crypto_bigint;
mod curve25519_dalek;
mod sha2;
mod sha3;
mod zeroize;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    crates_test::run(&[
        aes::CASE,
        ark_ff::CASE,
        blake3::CASE,
        crypto_bigint::CASE,
        curve25519_dalek::CASE,
        sha2::CASE,
        sha3::CASE,
        zeroize::CASE,
    ])
}
