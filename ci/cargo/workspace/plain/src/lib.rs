//! A crate that knows nothing of GPUs.

/// `a * b + a`, rounded twice.
pub fn multiply_add(a: f32, b: f32) -> f32 {
    a * b + a
}
