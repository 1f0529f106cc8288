//! Random and quasi-random numbers, outside the `rand` family.

mod fastrand;
mod nanorand;
mod oorandom;
mod rand_mt;
mod sobol_burley;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    crates_test::run(&[
        fastrand::CASE,
        nanorand::CASE,
        oorandom::CASE,
        rand_mt::CASE,
        sobol_burley::CASE,
    ])
}
