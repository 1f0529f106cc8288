//! A CPU probe and its cache leave nothing in a kernel, and neither does dead code that allocates or prints.
// RUN: --arch sm_90
// LACKS: .global .align
// LACKS: call
// KERNEL: cached
// LACKS: ld.global
// LACKS: ld.relaxed
// LACKS: bra

// A debug build folds the cache too, and does not trap at it.
// RUN: --arch sm_90 --debug-crate *
// HAS: .debug_info
// LACKS: trap;

use std::arch::x86_64::*;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

fn has_avx() -> bool {
    static CACHE: AtomicU8 = AtomicU8::new(0);
    if CACHE.load(Relaxed) == 0 {
        // SAFETY: `cpuid` has said that there is `xgetbv`.
        let has_it = __cpuid(1).ecx & 1 << 27 != 0 && unsafe { _xgetbv(0) } & 6 == 6;
        CACHE.store(1 + u8::from(has_it), Relaxed);
    }
    CACHE.load(Relaxed) == 2
}

#[cukiln::cuda_module]
pub mod kernels {
    use super::*;

    /// # Safety
    ///
    /// `out` must be valid.
    #[cukiln::kernel]
    pub unsafe fn cached(x: u32, out: *mut u32) {
        if has_avx() {
            println!("{:?}", vec![x]);
        }
        // SAFETY: the probe found AVX, which comes with SSE4.2, and the caller vouches for `out`.
        unsafe { *out = if has_avx() { _mm_crc32_u32(0, x) } else { x } };
    }
}
