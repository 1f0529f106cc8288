//! The generators and distributions of the `rand` family.

mod rand;
mod rand_chacha;
mod rand_distr;
mod rand_pcg;
mod rand_xoshiro;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    crates_test::run(&[
        rand::CASE,
        rand_chacha::CASE,
        rand_distr::CASE,
        rand_pcg::CASE,
        rand_xoshiro::CASE,
    ])
}
