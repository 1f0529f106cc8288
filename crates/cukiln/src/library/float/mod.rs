//! Maths that Rust's standard library lacks.
//!
//! The `_approx` functions are the GPU's fast approximations, for which the CPU executor computes the
//! exact function. Their `_ftz` forms treat subnormal inputs and results as zero, and are one instruction.
//!
//! The others are libdevice's on a GPU. Elsewhere they are the host's C library's, or are within a few
//! units in the last place where that has none.

mod host;
mod libm;
mod special;
#[cfg(test)]
mod tests;

pub use special::*;

fn flush(x: f32) -> f32 {
    if x.is_subnormal() { 0f32.copysign(x) } else { x }
}

macro_rules! approximations {
    ($($name:ident, $flushing:ident: $doc:literal, $exact:expr;)*) => {$(
        #[doc = concat!("Approximately ", $doc, ".")]
        #[inline(never)]
        pub fn $name(x: f32) -> f32 {
            $exact(x)
        }

        #[doc = concat!("Approximately ", $doc, ", with subnormals as zero.")]
        #[inline(never)]
        pub fn $flushing(x: f32) -> f32 {
            flush($name(flush(x)))
        }
    )*};
}

approximations! {
    sin_approx_f32, sin_approx_ftz_f32: "the sine", f32::sin;
    cos_approx_f32, cos_approx_ftz_f32: "the cosine", f32::cos;
    ex2_approx_f32, ex2_approx_ftz_f32: "2 to the power `x`", f32::exp2;
    lg2_approx_f32, lg2_approx_ftz_f32: "the logarithm to base 2", f32::log2;
    sqrt_approx_f32, sqrt_approx_ftz_f32: "the square root", f32::sqrt;
    rsqrt_approx_f32, rsqrt_approx_ftz_f32: "the reciprocal square root", |x: f32| x.sqrt().recip();
    rcp_approx_f32, rcp_approx_ftz_f32: "the reciprocal", f32::recip;
}

/// Approximately the hyperbolic tangent.
#[inline(never)]
pub fn tanh_approx_f32(x: f32) -> f32 {
    x.tanh()
}

/// Approximately `x / y`, for `y` between 2⁻¹²⁶ and 2¹²⁶ in size.
#[inline(never)]
pub fn div_approx_f32(x: f32, y: f32) -> f32 {
    x / y
}
