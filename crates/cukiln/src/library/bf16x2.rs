//! Arithmetic on two `bf16` values packed in a `u32`.
//!
//! Sums and products are fused multiply-adds with a constant, which sm_80 has and which round the
//! same way as the instructions that sm_90 added.

use half::bf16;

super::packed::packed_pair!(bf16: fma_bf16x2, min_bf16x2, max_bf16x2, cvt_bf16x2_f32);

/// The sum in each half.
#[inline(always)]
pub fn add_bf16x2(a: u32, b: u32) -> u32 {
    fma_bf16x2(a, pack(bf16::ONE, bf16::ONE), b)
}

/// The difference in each half.
#[inline(always)]
pub fn sub_bf16x2(a: u32, b: u32) -> u32 {
    fma_bf16x2(b, pack(bf16::NEG_ONE, bf16::NEG_ONE), a)
}

/// The product in each half.
#[inline(always)]
pub fn mul_bf16x2(a: u32, b: u32) -> u32 {
    fma_bf16x2(a, b, pack(bf16::NEG_ZERO, bf16::NEG_ZERO))
}
