//! Floats, vectors, matrices and other kinds of number.

mod fixed;
mod glam;
mod libm;
mod nalgebra;
mod ndarray;
mod num_complex;
mod rust_decimal;
mod wide;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    crates_test::run(&[
        fixed::CASE,
        glam::CASE,
        libm::CASE,
        nalgebra::CASE,
        ndarray::CASE,
        num_complex::CASE,
        rust_decimal::CASE,
        wide::CASE,
    ])
}
