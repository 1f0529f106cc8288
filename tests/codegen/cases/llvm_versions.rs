//! What is silently lost if codegen misreads a version of LLVM. `verdicts.rs` has the divergent
//! barrier, `semantics.rs` the grid constant, and the tuning cases the guard on local atomics.
// RUN: --arch sm_80

use std::sync::atomic::Ordering::Relaxed;

use cukiln::atomic::DeviceAtomicF32;
use cukiln::prelude::*;

#[cuda_module]
pub mod kernels {
    use super::*;

    // libdevice asks whether its square roots are to be exact.
    // KERNEL: hypotenuse
    // HAS: sqrt.rn.f32
    // LACKS: sqrt.approx
    #[kernel]
    pub fn hypotenuse(x: f32, y: f32, mut out: DisjointSlice<f32>) {
        *out.get_mut(thread::index_1d()).unwrap() = x.hypot(y);
    }

    // KERNEL: kept_rolled
    // COUNT: 1 st.volatile
    #[kernel]
    pub unsafe fn kept_rolled(out: *mut u32) {
        #[unroll(1)]
        for step in 0..8 {
            // SAFETY: it never runs.
            unsafe { out.write_volatile(step) };
        }
    }

    // KERNEL: float_sum
    // HAS: add.f32
    // LACKS: .cas
    #[kernel]
    pub unsafe fn float_sum(sum: *mut f32, x: f32) {
        // SAFETY: it never runs.
        unsafe { DeviceAtomicF32::from_ptr(sum) }.fetch_add(x, Relaxed);
    }

    // The second check's index comes from a load, which only the first check makes safe.
    // KERNEL: dependent_checks
    // HAS: trap; ... ld.global.nc ... setp ... ld.global.nc
    #[kernel]
    pub unsafe fn dependent_checks(indices: &[u32], values: &[u32], at: usize, out: *mut u32) {
        // SAFETY: it never runs.
        unsafe { out.write(values[indices[at] as usize]) };
    }

    // KERNEL: short_pointers
    // HAS: st.shared.b32 [%r
    // LACKS: st.shared.b32 [%rd
    #[kernel]
    pub fn short_pointers(value: u32, mut out: DisjointSlice<u32>) {
        // SAFETY: it never runs.
        let mut tile = unsafe { shared_array!(u32, 64) };
        tile[thread::threadIdx_x() as usize % 64] = value;
        thread::sync_threads();
        *out.get_mut(thread::index_1d()).unwrap() = tile[value as usize % 64];
    }
}
