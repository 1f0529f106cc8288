//! Baseline x86-64 becomes inlined PTX, and assembly that is only a comment still hides values.
//! `tests/results/src/bin/x86.rs` checks the values.

use std::arch::asm;
use std::arch::x86_64::*;

use cukiln::prelude::*;

#[cuda_module]
pub mod kernels {
    use super::*;

    #[kernel]
    pub fn straight(a: [f32; 4], b: [f32; 4], c: [u64; 2], out: *mut u64) {
        let (mut sum, mut root) = (0, a[0]);
        let carry = _addcarry_u64(1, c[0], c[1], &mut sum);
        // SAFETY: every x86-64 has SSE2, the assembly declares its operands, and `out` is writable.
        unsafe {
            let (a, b) = (_mm_loadu_ps(a.as_ptr()), _mm_loadu_ps(b.as_ptr()));
            let rounded = _mm_cvtps_epi32(_mm_min_ps(a, b));
            let mask = _mm_movemask_epi8(_mm_packs_epi32(rounded, rounded)) as u64;
            asm!("test {0}, {0}", "cmovnz {1}, {2}", in(reg_byte) carry, inout(reg) sum, in(reg) mask);
            asm!("sqrtss {0}, {0}", inout(xmm_reg) root, options(pure, nomem, nostack));
            *out = sum + u64::from(root.to_bits());
        }
    }

    #[kernel]
    pub fn exact_lanes(a: [f32; 4], b: [f32; 4], out: *mut __m128) {
        // SAFETY: every x86-64 has SSE, and `out` is writable.
        unsafe {
            *out =
                exact::multiply_add_lanes(*out, _mm_loadu_ps(a.as_ptr()), _mm_loadu_ps(b.as_ptr()))
        };
    }

    #[kernel]
    pub fn misaligned(a: [f32; 4], out: *mut f32) {
        // SAFETY: every x86-64 has SSE, and `out` is writable.
        unsafe { _mm_storeu_ps(out, _mm_mul_ps(_mm_loadu_ps(a.as_ptr()), _mm_set1_ps(3.0))) };
    }

    #[kernel]
    pub fn hidden(out: *mut u32) {
        let mut factor = 1234;
        // SAFETY: the assembly is a comment, and `out` is writable.
        unsafe {
            asm!("/* {0:e} */", inout(reg) factor, options(pure, nomem, nostack));
            *out = factor * 1001;
        }
    }

    #[kernel]
    pub fn clobbered(out: *mut u32) {
        // SAFETY: the assembly is empty, and `out` is writable.
        unsafe {
            *out = 1234;
            asm!("");
            *out = 5678;
        }
    }

    #[kernel]
    pub fn not_clobbered(out: *mut u32) {
        // SAFETY: the assembly is empty, and `out` is writable.
        unsafe {
            *out = 1234;
            asm!("", options(nomem));
            *out = 5678;
        }
    }

    #[kernel]
    pub fn divided(divisor: u32, out: *mut [u32; 2]) {
        // SAFETY: the assembly declares its operands, and `out` is writable.
        unsafe {
            asm!("div {:e}", in(reg) divisor, inout("eax") (*out)[0], inout("edx") (*out)[1])
        };
    }

    #[kernel]
    pub fn fenced(out: *mut __m128i) {
        // SAFETY: every x86-64 has SSE2, and `out` is writable.
        unsafe {
            _mm_stream_si128(out, _mm_set1_epi32(1));
            _mm_mfence();
        }
    }
}

// RUN: --arch sm_90
// LACKS: call
// LACKS: .local
// KERNEL: straight
// HAS: sqrt.rn.f32
// LACKS: bra
// LACKS: min.f32
// KERNEL: exact_lanes
// COUNT: 4 mul.rn.f32
// FFMA: 0
// KERNEL: misaligned
// HAS: mul ... mov.b32 ... st.
// KERNEL: hidden
// HAS: 1234 ... 1001
// KERNEL: clobbered
// HAS: 1234 ... 5678
// KERNEL: not_clobbered
// LACKS: 1234
// KERNEL: divided
// HAS: trap
// KERNEL: fenced
// HAS: st. ... fence.sc.gpu
