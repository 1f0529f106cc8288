//! Integers wider than a register.

mod bnum;
mod num_bigint;
mod primitive_types;
mod ruint;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    crates_test::run(&[bnum::CASE, num_bigint::CASE, primitive_types::CASE, ruint::CASE])
}
