//! Kernels at the edges of what codegen may do for speed. See `tests/codegen` for the capitals.
// RUN: --arch sm_90
// LACKS: max.u64
// LACKS: min.u64

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use cukiln::prelude::*;

pub const THREADS: usize = 32;

/// Folds in every value of a tile, in an order that matters.
pub fn mix(state: u32, tile: impl Iterator<Item = u32>) -> u32 {
    tile.fold(state, |state, value| state.rotate_left(5) ^ value)
}

/// Stages one value a thread and step in shared memory, and mixes all of them.
#[inline(always)]
fn tiled(steps: u32, mut output: DisjointSlice<u32>, mut load: impl FnMut(usize, u32) -> u32) {
    // SAFETY: each thread writes its own element, and barriers lie on both sides of the reads.
    let mut tile = unsafe { shared_array!(u32, THREADS) };
    let mut state = 0;
    for step in 0..steps as usize {
        tile[rank()] = load(step, state);
        thread::sync_threads();
        state = mix(state, (0..THREADS).map(|other| tile[other]));
        thread::sync_threads();
    }
    *output.get_mut(thread::index_1d()).unwrap() = state;
}

fn rank() -> usize {
    thread::threadIdx_x() as usize % THREADS
}

#[cuda_module]
pub mod kernels {
    use super::*;

    // One load comes before the loop, and one in it for the next step. The check stays.
    // KERNEL: checked
    // COUNT: 2 ld.global.nc
    // HAS: ld.global.nc ... st.shared ... ld.global.nc
    // HAS: trap;
    #[kernel]
    pub fn checked(input: &[u32], output: DisjointSlice<u32>, steps: u32, stride: usize) {
        tiled(steps, output, |step, _| input[step.wrapping_mul(stride).wrapping_add(rank())]);
    }

    // KERNEL: padded
    // COUNT: 2 ld.global.nc
    #[kernel]
    pub fn padded(input: &[u32], output: DisjointSlice<u32>, steps: u32, stride: usize) {
        tiled(steps, output, |step, _| {
            input.get(step.wrapping_mul(stride).wrapping_add(rank())).copied().unwrap_or(7)
        });
    }

    // The next address is not known before the work is done.
    // KERNEL: chased
    // COUNT: 1 ld.global.nc
    #[kernel]
    pub fn chased(input: &[u32], output: DisjointSlice<u32>, steps: u32) {
        tiled(steps, output, |_, state| input[state as usize % 2 * THREADS + rank()]);
    }

    // Another step may change what it reads.
    // KERNEL: changing
    // LACKS: ld.global.nc
    // COUNT: 1 ld.relaxed
    #[kernel]
    pub fn changing(input: &[AtomicU32], output: DisjointSlice<u32>, steps: u32) {
        tiled(steps, output, |step, _| input[step * THREADS + rank()].load(Relaxed));
    }

    // No sum can wrap, so the largest index is the only one to check, besides the output's.
    // KERNEL: neighbours
    // COUNT: 2 .u64 %p
    #[kernel]
    pub fn neighbours(input: &[u32], mut output: DisjointSlice<u32>, first: u32) {
        let at = first as usize + rank();
        let sum = input[at] ^ input[at + 3] ^ input[at + 1];
        *output.get_mut(thread::index_1d()).unwrap() = sum;
    }

    // `at + 1` may be 0, so it says nothing of `at`.
    // KERNEL: wrapping
    // COUNT: 3 .u64 %p
    #[kernel]
    pub fn wrapping(input: &[u32], mut output: DisjointSlice<u32>, at: usize) {
        let sum = input[at] ^ input[at.wrapping_add(1)];
        *output.get_mut(thread::index_1d()).unwrap() = sum;
    }

    // An atomic that may be on the stack is tested for that.
    // KERNEL: local_atomics
    // HAS: isspacep.local
    // LACKS: .local.cas
    #[kernel]
    pub fn local_atomics(counter: &[AtomicU32], mut output: DisjointSlice<u32>) {
        let own = [const { AtomicU32::new(1) }; 4];
        let _ = own[rank() % 4].compare_exchange(1, 10, Relaxed, Relaxed);
        let either = std::hint::black_box([&counter[0], &own[1], &own[2], &own[3]])[rank() / 8];
        either.fetch_add(100, Relaxed);
        if rank() > 16 {
            either.store(either.load(Relaxed) + 1000, Relaxed);
        }
        *output.get_mut(thread::index_1d()).unwrap() = own.iter().map(|it| it.load(Relaxed)).sum();
    }

    // Both sides fit in 32 bits, so only the output's check has 64.
    // KERNEL: narrow
    // COUNT: 1 .u64 %p
    #[kernel]
    pub fn narrow(mut output: DisjointSlice<u32>, rows: u32) {
        let is_inner = thread::index_2d_row() + 1 < rows as usize;
        *output.get_mut(thread::index_1d()).unwrap() = is_inner.into();
    }
}

// Without the tuning passes, a load stays in its loop, and the back end joins checks with `max`.
// RUN: --arch sm_90 --disable read_ahead --disable implied_checks --disable compares
// KERNEL: checked
// COUNT: 1 ld.global.nc
// KERNEL: neighbours
// HAS: max.u64
