//! x86 code whose meaning is not certain stays refused.

use std::arch::asm;
use std::arch::x86_64::*;
use std::sync::atomic::{AtomicU32, Ordering};

use cukiln::prelude::*;

/// Each is only compiled, and never run.
#[cuda_module]
pub mod kernels {
    use super::*;

    #[kernel]
    #[expect(deprecated, reason = "crates still set MXCSR")]
    pub fn rounding_mode(mode: u32) {
        // SAFETY: it never runs.
        unsafe { _mm_setcsr(mode) };
    }

    #[kernel]
    pub fn later_extension(out: *mut u32) {
        // SAFETY: it never runs.
        unsafe { *out = _mm_crc32_u32(*out, 1) };
    }

    #[kernel]
    pub fn flag_from_outside(out: *mut u8) {
        // SAFETY: it never runs.
        unsafe { asm!("setc {}", out(reg_byte) * out) };
    }

    #[kernel]
    pub fn undefined_flag(out: *mut u64) {
        // SAFETY: it never runs.
        unsafe { asm!("test eax, eax; mul eax; setz al", inout("rax") *out, out("rdx") _) };
    }

    #[kernel]
    pub fn undeclared_register(out: *mut u64) {
        // SAFETY: it never runs.
        unsafe { asm!("mov {}, rbx", out(reg) * out) };
    }

    #[kernel]
    pub fn other_syntax(out: *mut u64) {
        // SAFETY: it never runs.
        unsafe { asm!("mov {}, {}", in(reg) 1u64, out(reg) *out, options(att_syntax)) };
    }

    #[kernel]
    pub fn jump(out: &[AtomicU32]) {
        // SAFETY: it never runs.
        unsafe { asm!("jmp {}", label { out[0].store(1, Ordering::Relaxed) }) };
    }

    #[kernel]
    pub fn memory_operand(out: *mut u64) {
        // SAFETY: it never runs.
        unsafe { asm!("add {}, [{}]", inout(reg) *out, in(reg) out) };
    }
}

// FAIL: --arch sm_90
// COUNT: 6 uses x86 assembly
// KERNEL: rounding_mode
// HAS: llvm.x86.sse.ldmxcsr
// KERNEL: later_extension
// HAS: llvm.x86.sse42.crc32
