//! A crate that depends on cukiln only through another.

/// `a * b + a`.
pub fn multiply_add(a: f64, b: f64) -> f64 {
    a * b + a
}
