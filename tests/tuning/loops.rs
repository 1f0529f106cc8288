//! Loops that codegen rewrites, with another count in each thread. See `tests/codegen` for the capitals.
// RUN: --arch sm_90 --disable small_launches

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use cukiln::parts::{PerBlock, PerThread};
use cukiln::prelude::*;

fn mix(state: u32, value: u32) -> u32 {
    state.rotate_left(5) ^ value
}

pub fn gather(input: &[u32], indices: &[u32], start: usize, end: usize) -> u32 {
    (start..end).map(|at| input[indices[at] as usize]).fold(0, mix)
}

pub fn column(input: &[u32], cols: usize) -> u32 {
    input.chunks_exact(cols).map(|row| row[cols - 1]).fold(0, mix)
}

pub fn ring(input: &[u32], first: usize, count: usize) -> u32 {
    let slots = (0..count).map(|at| input[first.wrapping_add(at) % input.len()]);
    slots.take_while(|it| *it != 0).fold(0, mix)
}

pub fn until_zero(input: &[u32], count: usize) -> u32 {
    (0..count).map(|at| input[at]).take_while(|it| *it != 0).fold(0, mix)
}

#[inline(always)]
fn for_rank(mut output: DisjointSlice<u32>, compute: impl FnOnce(usize) -> u32) {
    let index = thread::index_1d();
    let rank = index.get();
    if let Some(out) = output.get_mut(index) {
        *out = compute(rank);
    }
}

pub fn chain(words: &mut [u32], gap: usize) {
    let mut at = gap;
    while at < words.len() {
        words[at] = words[at - gap] ^ at as u32;
        at += gap;
    }
}

#[cuda_module]
pub mod kernels {
    use super::*;

    // With its check out of the way, the loop is unrolled.
    // KERNEL: runs
    // HAS: ld.global.nc ... ld.global.nc ... ld.global.nc ... ld.global.nc
    #[kernel]
    pub fn runs(input: &[u32], first: usize, sums: &[AtomicU32]) {
        let rank = thread::index_1d().get();
        let sum = &sums[rank];
        for at in 0..rank {
            sum.fetch_add(input[first.wrapping_add(at)], Relaxed);
        }
    }

    // Two loads for each of a batch's eight iterations, and two in the loop that does the rest.
    // KERNEL: gathers
    // COUNT: 18 ld.global.nc
    #[kernel]
    pub fn gathers(input: &[u32], indices: &[u32], start: usize, output: DisjointSlice<u32>) {
        for_rank(output, |rank| gather(input, indices, start, rank));
    }

    // KERNEL: columns
    // COUNT: 5 ld.global.nc
    #[kernel]
    pub fn columns(input: &[u32], output: DisjointSlice<u32>) {
        for_rank(output, |rank| column(input, rank + 1));
    }

    // A batch's four loads go ahead of its stores, which cannot change a `&[T]`.
    // KERNEL: copies
    // HAS: ld.global.nc ... ld.global.nc ... ld.global.nc ... ld.global.nc ... st.global
    #[kernel]
    pub fn copies(input: &[u32], mut output: DisjointChunks<u32, PerBlock>) {
        let Some(mut out) = output.iter_mut().next() else { return };
        out.iter_mut().for_each(|(at, out)| *out = input[at / 2] ^ at as u32);
    }

    // Each load reads what the iteration before has stored.
    // KERNEL: chains
    // COUNT: 1 st.global
    #[kernel]
    pub fn chains(gap: usize, mut output: DisjointChunks<u32, PerThread>) {
        let Some(mut out) = output.iter_mut().next() else { return };
        chain(out.as_mut_slice(), gap);
    }

    // The remainder goes up by one, or back to 0.
    // KERNEL: rings
    // HAS: selp.b64
    #[kernel]
    pub fn rings(input: &[u32], first: usize, output: DisjointSlice<u32>) {
        for_rank(output, |rank| ring(input, first, rank));
    }

    // A load may end it early, so neither its check nor its loads may be made early.
    // KERNEL: searches
    // COUNT: 1 ld.global.nc
    #[kernel]
    pub fn searches(input: &[u32], output: DisjointSlice<u32>) {
        for_rank(output, |rank| until_zero(input, rank));
    }
}

// RUN: --arch sm_90 --disable small_launches --disable batches
// KERNEL: gathers
// COUNT: 2 ld.global.nc
// KERNEL: columns
// COUNT: 1 ld.global.nc
// RUN: --arch sm_90 --disable small_launches --disable batches --disable loop_checks --disable remainders
// KERNEL: runs
// COUNT: 1 ld.global.nc
// KERNEL: rings
// LACKS: selp.b64
