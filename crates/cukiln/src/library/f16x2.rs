//! Arithmetic on two `f16` values packed in a `u32`.

use half::f16;

super::packed::packed_pair!(f16: fma_f16x2, min_f16x2, max_f16x2, cvt_f16x2_f32);

/// The sum in each half.
#[inline(never)]
pub fn add_f16x2(a: u32, b: u32) -> u32 {
    each([a, b], |[a, b]| a + b)
}

/// The difference in each half.
#[inline(never)]
pub fn sub_f16x2(a: u32, b: u32) -> u32 {
    each([a, b], |[a, b]| a - b)
}

/// The product in each half.
#[inline(never)]
pub fn mul_f16x2(a: u32, b: u32) -> u32 {
    each([a, b], |[a, b]| a * b)
}
