//! What the optimiser must not lose or copy.
// RUN: --arch sm_80
// HAS: .version 7.7

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU32, fence};

use cukiln::atomic::BlockAtomicU32;
use cukiln::prelude::*;

#[cuda_module]
pub mod kernels {
    use super::*;

    // KERNEL: unwrap
    // HAS: trap;
    #[kernel]
    pub fn unwrap(input: &[u32], index: usize, out: &[AtomicU32]) {
        out[0].store(*input.get(index).unwrap(), Relaxed);
    }

    // KERNEL: flag_around_barrier
    // COUNT: 1 bar.sync
    #[kernel]
    pub fn flag_around_barrier(out: &[AtomicU32]) {
        let is_low;
        if thread::threadIdx_x() < 5 {
            out[0].store(1, Relaxed);
            is_low = true;
        } else {
            is_low = false;
        }
        thread::sync_threads();
        if is_low { out[1].store(2, Relaxed) } else { out[2].store(3, Relaxed) }
    }

    // KERNEL: loads_and_stores
    // HAS: ld.relaxed.gpu ... ld.acquire.gpu ... fence.sc.gpu ... ld.acquire.gpu
    // HAS: st.relaxed.gpu ... st.release.gpu ... fence.sc.gpu ... st.release.gpu
    #[kernel]
    pub fn loads_and_stores(cells: &[[AtomicU32; 3]]) {
        let [a, b, c] = &cells[0];
        let sum = a.load(Relaxed) + b.load(Acquire) + c.load(SeqCst);
        a.store(sum, Relaxed);
        b.store(sum, Release);
        c.store(sum, SeqCst);
    }

    // KERNEL: relaxed
    // HAS: atom. ... global.add
    // LACKS: fence
    #[kernel]
    pub fn relaxed(cell: &[AtomicU32]) {
        cell[0].fetch_add(1, Relaxed);
    }

    // KERNEL: acquire
    // HAS: atom. ... global.add ... fence.acq_rel.gpu
    // COUNT: 1 fence
    #[kernel]
    pub fn acquire(cell: &[AtomicU32]) {
        cell[0].fetch_add(1, Acquire);
    }

    // KERNEL: release
    // HAS: fence.acq_rel.gpu ... atom. ... global.exch
    // COUNT: 1 fence
    #[kernel]
    pub fn release(cell: &[AtomicU32], value: u32) {
        assert!(cell[0].swap(value, Release) != 7);
    }

    // KERNEL: acquire_release
    // HAS: fence.acq_rel.gpu ... atom. ... global.max ... fence.acq_rel.gpu
    #[kernel]
    pub fn acquire_release(cell: &[AtomicU32]) {
        cell[0].fetch_max(1, AcqRel);
    }

    // KERNEL: sequential
    // HAS: fence.sc.gpu ... atom. ... global.or ... fence.acq_rel.gpu
    #[kernel]
    pub fn sequential(cell: &[AtomicU32]) {
        cell[0].fetch_or(1, SeqCst);
    }

    // KERNEL: exchanges
    // HAS: atom.relaxed ... atom.acquire ... atom.release ... atom.acq_rel ... fence.sc ... atom.acquire
    // LLVM 21 writes no scope, which means `.gpu`.
    // LACKS: .cta
    // LACKS: .sys.global
    #[kernel]
    pub fn exchanges(cell: &[AtomicU32]) {
        let exchange = |success| cell[0].compare_exchange(0, 1, success, Relaxed).is_ok();
        let _ = [exchange(Relaxed), exchange(Acquire), exchange(Release), exchange(AcqRel), exchange(SeqCst)];
    }

    // KERNEL: fences
    // HAS: fence.acq_rel.gpu ... fence.acq_rel.gpu ... fence.acq_rel.gpu ... fence.sc.gpu ... membar.cta ... membar.gl ... membar.sys
    #[kernel]
    pub fn fences(cell: &[AtomicU32]) {
        let step = |ordering| {
            fence(ordering);
            cell[0].fetch_add(1, Relaxed)
        };
        let _ = [step(Acquire), step(Release), step(AcqRel), step(SeqCst)];
        cukiln::fence::threadfence_block();
        cukiln::fence::threadfence();
        cukiln::fence::threadfence_system();
    }

    // KERNEL: block_scope
    // HAS: membar.cta ... atom.cta.add ... membar.cta
    // LACKS: isspacep
    #[kernel]
    pub unsafe fn block_scope(cell: *mut u32) {
        // SAFETY: it never runs.
        unsafe { BlockAtomicU32::from_ptr(cell) }.fetch_add(1, AcqRel);
    }

    // KERNEL: exact
    // HAS: sqrt.rn.f32 ... div.rn.f32
    // LACKS: approx
    #[kernel]
    pub fn exact(x: f32, y: f32, mut out: DisjointSlice<f32>) {
        *out.get_mut(thread::index_1d()).unwrap() = x.sqrt() / y;
    }

    // Only the plain load may go through the read-only cache.
    // KERNEL: ordered_loads
    // HAS: ld.relaxed.gpu ... ld.volatile ... ld.global.nc
    #[kernel]
    pub unsafe fn ordered_loads(words: &[u32], out: *mut [u32; 3]) {
        let [a, b, c, ..] = words else { return };
        let (a, b) = (std::ptr::from_ref(a).cast_mut(), std::ptr::from_ref(b));
        // SAFETY: it never runs.
        unsafe { out.write([AtomicU32::from_ptr(a).load(Relaxed), b.read_volatile(), *c]) };
    }

    // KERNEL: in_place
    // HAS: .param .align 4 .b8 ... [2048]
    // LACKS: .local
    #[kernel]
    pub fn in_place(#[grid_constant] table: &[u32; 512], mut out: DisjointSlice<u32>) {
        #[inline(never)]
        fn read(table: &[u32; 512], index: usize) -> u32 {
            table[index] ^ table[index / 2]
        }
        let index = thread::index_1d();
        let value = read(table, index.get());
        *out.get_mut(index).unwrap() = value;
    }

    // It is laid out like the `Location` of a panic, whose numbers `extract` erases.
    // KERNEL: lookalike
    // HAS: 4294968077
    #[kernel]
    pub fn lookalike(mut out: DisjointSlice<u64>) {
        static ENTRY: (&[u8], u64) = (c"a.rs".to_bytes(), (1 << 32) + 777);
        *out.get_mut(thread::index_1d()).unwrap() = ENTRY.1 + ENTRY.0.len() as u64;
    }

    // KERNEL: product_and_sum
    // HAS: fma.rn.f32
    // FFMA: 1
    // RUN: --arch sm_80 --no-fma
    // KERNEL: product_and_sum
    // HAS: mul.rn.f32 ... add.rn.f32
    // FFMA: 0
    #[kernel]
    pub fn product_and_sum(a: f32, b: f32, c: f32, mut out: DisjointSlice<f32>) {
        *out.get_mut(thread::index_1d()).unwrap() = a * b + c;
    }
}

// Line info maps to this file without making it a debug build, and panics report their place.
// RUN: --arch sm_90 --line-info
// HAS: .file ... semantics.rs
// HAS: cukiln_panic_mailbox
// LACKS: , debug
// KERNEL: unwrap
// HAS: .loc ... trap;
// RUN: --arch sm_90
// LACKS: .file
// LACKS: cukiln_panic_mailbox
