//! Hash functions.

mod ahash;
mod blake2;
mod siphasher;
mod tiny_keccak;
mod twox_hash;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    crates_test::run(&[
        ahash::CASE,
        blake2::CASE,
        siphasher::CASE,
        tiny_keccak::CASE,
        twox_hash::CASE,
    ])
}
