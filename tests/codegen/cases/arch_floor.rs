//! A kernel is held to what it reaches, not to what its crate contains or claims.
// FAIL: --arch sm_75
// COUNT: 3 error: kernel
// KERNEL: reaches
// HAS: reaches `warp::redux_sync_add`, which needs sm_80 or later, but the build asks for sm_75
// HAS: path: arch_floor::kernels::reaches ... -> arch_floor::total ... redux_sync_add ... #[needs_cc(8.0)]
// KERNEL: through_another_crate
// HAS: reaches `bf16x2::fma_bf16x2` ... -> cukiln::library::bf16x2::add_bf16x2
// KERNEL: inline
// HAS: reaches inline PTX, which needs sm_80 or later

// RUN: --arch sm_80
// KERNEL: falls_back
// HAS: redux.sync.add
// LACKS: shfl.sync

// A target's claim is checked though no build asks for that arch.
// FAIL: --arch sm_90 --needs-cc 7.5
// COUNT: 3 error: kernel
// KERNEL: reaches
// HAS: needs sm_80 or later, but it claims needs_cc 7.5

// With a true claim, the kernels are left out of older archs on purpose.
// RUN: --arch sm_75 --needs-cc 8.0
// COUNT: 1 .entry
// HAS: .version 6.3
// KERNEL: falls_back
// HAS: shfl.sync.bfly
// LACKS: redux

// CHECK: --arch sm_75 --no-toolkit
// HAS: refused arch_floor::kernels::declares
// HAS: clean arch_floor::kernels::falls_back
// HAS: refused arch_floor::kernels::inline
// HAS: refused arch_floor::kernels::reaches
// HAS: refused arch_floor::kernels::through_another_crate
// CHECK: --arch sm_86
// COUNT: 5 clean

use cukiln::prelude::*;

fn total(x: u32) -> u32 {
    warp::redux_sync_add(u32::MAX, x)
}

/// No kernel reaches this.
pub fn unreached(x: u32) -> u32 {
    warp::redux_sync_xor(u32::MAX, x)
}

fn store(mut out: DisjointSlice<u32>, value: u32) {
    if let Some(out) = out.get_mut(thread::index_1d()) {
        *out = value;
    }
}

#[cuda_module]
pub mod kernels {
    use super::*;

    #[kernel]
    pub fn reaches(x: u32, out: DisjointSlice<u32>) {
        store(out, total(x));
    }

    #[kernel]
    pub fn through_another_crate(x: u32, out: DisjointSlice<u32>) {
        store(out, cukiln::bf16x2::add_bf16x2(x, x));
    }

    #[kernel]
    pub fn inline() {
        // SAFETY: there is nothing to wait for.
        unsafe { ptx_asm!("cp.async.wait_all;", needs_cc = 8.0) };
    }

    #[kernel]
    #[needs_cc(7.0)]
    pub fn falls_back(x: u32, out: DisjointSlice<u32>) {
        store(out, if arch::at_least(8, 0) { total(x) } else { x + warp::shuffle_xor(x, 1) });
    }

    #[kernel]
    #[needs_cc(8.0)]
    pub fn declares(x: u32, out: DisjointSlice<u32>) {
        store(out, total(x));
    }
}
