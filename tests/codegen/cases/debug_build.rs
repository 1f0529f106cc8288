//! A debug build keeps the chosen crate's functions and barriers as they are written, and refuses what any build does.
// RUN: --arch sm_90a
// LACKS: .debug_info
// KERNEL: plain
// CODE: plain

// A crate that is not chosen keeps its code.
// RUN: --arch sm_90a --debug-crate another
// LACKS: .debug_info
// KERNEL: plain
// CODE: plain

// RUN: --arch sm_90a --debug-crate debug-build
// HAS: .target sm_90a, debug ... .debug_info
// LACKS: fma.rn.f32
// QUIET:
// KERNEL: plain
// HAS: call ... 11debug_build5scale
// Each barrier is in one place, though the branch before it decides the branch after it.
// KERNEL: barriers
// COUNT: 2 bar.sync
// KERNEL: immediate
// HAS: shl.b32 ... , 7;

// What this arch lacks is on a path that only the optimiser rules out.
// RUN: --arch sm_80 --debug-crate *
// HAS: .target sm_80, debug
// LACKS: elect.sync

// FAIL: --arch sm_75 --debug-crate *
// KERNEL: needs_ampere
// HAS: inline PTX ... debug_build.rs

use cukiln::prelude::*;

#[inline(always)]
fn scale(x: f32) -> f32 {
    x * x + 1.0
}

fn is_hopper() -> bool {
    arch::at_least(9, 0)
}

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn plain(mut values: DisjointSlice<f32>) {
        if let Some(value) = values.get_mut(thread::index_1d()) {
            *value = scale(*value);
        }
    }

    #[kernel]
    pub fn barriers(mut values: DisjointSlice<u32>) {
        let value = values.get_mut(thread::index_1d());
        let old = if let Some(value) = &value { **value } else { 0 };
        thread::sync_threads();
        if let Some(value) = value {
            *value = old + 1;
        }
        thread::sync_threads();
    }

    #[kernel]
    pub fn immediate(mut values: DisjointSlice<u32>) {
        let Some(value) = values.get_mut(thread::index_1d()) else { return };
        let shifted: u32;
        // SAFETY: it only computes.
        unsafe { cukiln::ptx_asm!("shl.b32 %0, %1, %2;", out("=r") shifted, in("r") *value, in("n") 3 + 4, needs_cc = 5.0) };
        *value = shifted;
    }

    #[kernel]
    pub fn guarded() {
        if is_hopper() {
            // SAFETY: it only sets a predicate of its own.
            unsafe { cukiln::ptx_asm!("{ .reg .pred p; elect.sync _|p, -1; }", needs_cc = 9.0, ptx_version = 8.0) };
        }
    }

    #[kernel]
    pub fn needs_ampere() {
        // SAFETY: no copy is pending.
        unsafe { cukiln::ptx_asm!("cp.async.wait_all;", needs_cc = 8.0) };
    }
}
