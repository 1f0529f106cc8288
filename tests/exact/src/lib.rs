//! Arithmetic that is right only if each product is rounded, in a crate that knows nothing of cukiln.

pub mod habits;

use std::arch::x86_64::{__m128, _mm_add_ps, _mm_mul_ps};
use std::ops::{Add, Mul, Sub};

/// The rounding error of `a * b`, by Dekker's method. The caller's crate instantiates it.
#[inline(always)]
pub fn product_error<T>(a: T, b: T) -> T
where
    T: Copy + From<f64> + Add<Output = T> + Sub<Output = T> + Mul<Output = T>,
{
    let split = |x: T| {
        let scaled = T::from(134_217_729.0) * x;
        let high = scaled - (scaled - x);
        (high, x - high)
    };
    let ((a_high, a_low), (b_high, b_low)) = (split(a), split(b));
    a_low * b_low - (((a * b - a_high * b_high) - a_low * b_high) - a_high * b_low)
}

/// A dot product through `core`'s iterators and operators.
pub fn dot<T: Copy + Mul<Output = T> + std::iter::Sum>(a: [T; 2], b: [T; 2]) -> T {
    a.into_iter().zip(b).map(|(a, b)| a * b).sum()
}

/// A trait whose own method does the arithmetic, whoever implements it.
pub trait Terms: Sized {
    /// `a`, `b` and `c`.
    fn terms(self) -> [f32; 3];

    /// `a * b + c`.
    fn evaluate(self) -> f32 {
        let [a, b, c] = self.terms();
        a * b + c
    }
}

/// A trait that this crate implements for a type that is not its own.
pub trait Affine {
    /// `self * b + c`.
    fn affine(self, b: Self, c: Self) -> Self;
}

impl Affine for f32 {
    fn affine(self, b: Self, c: Self) -> Self {
        self * b + c
    }
}

/// `a * b + c`, under a symbol that names no crate.
#[unsafe(no_mangle)]
pub extern "C" fn exact_affine(a: f32, b: f32, c: f32) -> f32 {
    a * b + c
}

/// `a * b + c` in each lane, through SSE.
#[inline]
pub fn multiply_add_lanes(a: __m128, b: __m128, c: __m128) -> __m128 {
    // SAFETY: every x86-64 has SSE.
    unsafe { _mm_add_ps(_mm_mul_ps(a, b), c) }
}
