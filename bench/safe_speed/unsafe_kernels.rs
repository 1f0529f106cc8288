//! The examples' kernels, written by hand with `unsafe`.
//!
//! They are the peers in the benchmark. With `RACE`, each has one fault of the kind that such code
//! invites, which the CPU executor's tests must find.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use cukiln::atomic::BlockAtomicU32;
use cukiln::prelude::*;
use cukiln::thread::{BlockIndex, Index2D};

const BINS: usize = 256;
const TILE: usize = 16;
const SIDE: usize = 8;
const DEPTH: usize = 8;

fn warp_sum(mut value: u32) -> u32 {
    if arch::at_least(8, 0) {
        return warp::redux_sync_add(u32::MAX, value);
    }
    for distance in [16, 8, 4, 2, 1] {
        value = value.wrapping_add(warp::shuffle_xor(value, distance));
    }
    value
}

/// Combines one value from each thread of the block, and gives every thread the result.
fn across_block<const RACE: bool>(mut value: f32, combine: impl Fn(f32, f32) -> f32) -> f32 {
    static mut OF_WARPS: SharedArray<f32, 32> = SharedArray::UNINIT;
    for distance in [16, 8, 4, 2, 1] {
        value = combine(value, warp::shuffle_xor_f32(value, distance));
    }
    if warp::lane_id() == 0 {
        // SAFETY: each warp writes its own element, and the last call's reads are behind a barrier.
        unsafe { OF_WARPS[warp::warp_id() as usize] = value };
    }
    thread::sync_threads();
    // SAFETY: those elements were written before the barrier.
    let result = (0..thread::blockDim_x() as usize / 32)
        .map(|warp| unsafe { OF_WARPS[warp] })
        .reduce(combine);
    if !RACE {
        thread::sync_threads();
    }
    result.expect("a block has at least one whole warp")
}

#[cuda_module]
pub mod kernels {
    use super::*;

    #[kernel]
    #[launch_bounds(256)]
    pub fn sum<const RACE: bool>(input: &[u32], total: &[AtomicU32]) {
        static mut WARP_SUMS: SharedArray<u32, 32> = SharedArray::UNINIT;
        let threads = thread::gridDim_x() as usize * thread::blockDim_x() as usize;
        let own = input.iter().skip(thread::index_1d().get()).step_by(threads);
        let sum = warp_sum(own.fold(0, |sum, value| sum.wrapping_add(*value)));
        let (warp, lane) = (warp::warp_id() as usize, warp::lane_id() as usize);
        if lane == 0 {
            // SAFETY: each warp writes its own element.
            unsafe { WARP_SUMS[warp] = sum };
        }
        if !RACE {
            thread::sync_threads();
        }
        if warp == 0 {
            let warps = thread::blockDim_x().div_ceil(32) as usize;
            // SAFETY: those elements were written before the barrier.
            let sum = warp_sum(if lane < warps { unsafe { WARP_SUMS[lane] } } else { 0 });
            if lane == 0 {
                total[0].fetch_add(sum, Relaxed);
            }
        }
    }

    /// Scans each block's part in place, and gives each part's total.
    #[kernel]
    #[launch_bounds(THREADS)]
    pub fn scan_blocks<const THREADS: usize, const RACE: bool>(
        mut data: DisjointSlice<u32>,
        mut totals: DisjointSlice<u32, BlockIndex>,
    ) {
        // SAFETY: each thread writes only its own element, and a barrier lies between that write
        // and another thread's read.
        let mut sums = unsafe { shared_array!(u32, THREADS) };
        assert_eq!(thread::blockDim_x() as usize, THREADS);
        let rank = thread::threadIdx_x() as usize;
        let element = data.get_mut(thread::index_1d());
        sums[rank] = element.as_deref().copied().unwrap_or(0);
        #[unroll]
        for step in 0..THREADS.ilog2() {
            thread::sync_threads();
            let before = rank.checked_sub(1 << step).map_or(0, |other| sums[other]);
            if !RACE {
                thread::sync_threads();
            }
            sums[rank] = sums[rank].wrapping_add(before);
        }
        thread::sync_threads();
        if let Some(element) = element {
            *element = sums[rank];
        }
        if let Some(total) = thread::block_index_1d().and_then(|index| totals.get_mut(index)) {
            *total = sums[THREADS - 1];
        }
    }

    #[kernel]
    pub fn histogram<const RACE: bool>(bytes: &[u8], counts: &[AtomicU32]) {
        static mut LOCAL: SharedArray<u32, BINS> = SharedArray::UNINIT;
        // SAFETY: a byte indexes within the array, and every access to it is atomic in the block.
        let local = |bin: u8| unsafe {
            BlockAtomicU32::from_ptr(SharedArray::as_raw_mut_ptr(&raw mut LOCAL).add(bin.into()))
        };
        let block_threads = thread::blockDim_x() as usize;
        let own_bins = (thread::threadIdx_x() as usize..BINS).step_by(block_threads);

        own_bins.clone().for_each(|bin| local(bin as u8).store(0, Relaxed));
        thread::sync_threads();
        let threads = thread::gridDim_x() as usize * block_threads;
        for byte in bytes.iter().skip(thread::index_1d().get()).step_by(threads) {
            if RACE {
                // SAFETY: it is not: two threads may count the same byte.
                unsafe { LOCAL[usize::from(*byte)] += 1 };
            } else {
                local(*byte).fetch_add(1, Relaxed);
            }
        }
        thread::sync_threads();
        for bin in own_bins {
            counts[bin].fetch_add(local(bin as u8).load(Relaxed), Relaxed);
        }
    }

    /// The grid covers the output, which has `COLS` rows of `ROWS`.
    #[kernel]
    pub fn transpose<const ROWS: usize, const COLS: usize, const RACE: bool>(
        input: &[f32],
        mut output: DisjointSlice<f32, Index2D<ROWS>>,
    ) {
        // The extra column puts the elements of a column in different banks.
        static mut SHARED: SharedArray<[f32; TILE + 1], TILE> = SharedArray::UNINIT;
        assert_eq!([thread::blockDim_x(), thread::blockDim_y()], [TILE as u32; 2]);
        let (x, y) = (thread::threadIdx_x() as usize, thread::threadIdx_y() as usize);
        let row = thread::blockIdx_x() as usize * TILE + y;
        let col = thread::blockIdx_y() as usize * TILE + x;
        let value = if row < ROWS && col < COLS { input[row * COLS + col] } else { 0.0 };
        // SAFETY: each thread writes its own element.
        unsafe { SHARED[y][x] = value };
        if !RACE {
            thread::sync_threads();
        }
        if let Some(out) = thread::index_2d::<ROWS>().and_then(|index| output.get_mut(index)) {
            // SAFETY: every element was written before the barrier.
            *out = unsafe { SHARED[x][y] };
        }
    }

    /// # Safety
    ///
    /// The launch must be one-dimensional, with shared memory for `cols` floats.
    #[kernel]
    pub unsafe fn softmax<const RACE: bool>(
        cols: usize,
        input: &[f32],
        mut output: DisjointSlice<f32>,
    ) {
        let start = thread::blockIdx_x() as usize * cols;
        let (row, kept) = (&input[start..][..cols], DynamicSharedArray::<f32>::get());
        let own = (thread::threadIdx_x() as usize..cols).step_by(thread::blockDim_x() as usize);
        let max = across_block::<RACE>(
            own.clone().map(|col| row[col]).fold(f32::MIN, f32::max),
            f32::max,
        );
        let mut sum = 0.0;
        for col in own.clone() {
            let exponential = (row[col] - max).exp();
            // SAFETY: the memory has `cols` elements, and this column is this thread's alone.
            unsafe { kept.add(col).write(exponential) };
            sum += exponential;
        }
        let scale = across_block::<RACE>(sum, |a, b| a + b).recip();
        for col in own {
            // SAFETY: as above, and this row is this block's alone.
            unsafe {
                *output.get_mut_at(start + col).expect("as long as the input") =
                    kept.add(col).read() * scale
            };
        }
    }

    /// `c = a × b`, all by rows, with `TILE × TILE` results a thread.
    #[kernel]
    #[launch_bounds(SIDE * SIDE)]
    pub fn sgemm<const TILE: usize, const RACE: bool>(
        (m, n, k): (usize, usize, usize),
        a: &[f32],
        b: &[f32],
        mut c: DisjointSlice<f32>,
    ) {
        assert_eq!(
            [thread::blockDim_x(), thread::blockDim_y(), thread::gridDim_z()],
            [SIDE as u32, SIDE as u32, 1]
        );
        // SAFETY: each thread writes its own elements, and barriers lie on both sides of the reads.
        let (mut a_tile, mut b_tile) = unsafe {
            (shared_array!([[f32; TILE]; SIDE], DEPTH), shared_array!([[f32; TILE]; SIDE], DEPTH))
        };
        let (x, y) = (thread::threadIdx_x() as usize, thread::threadIdx_y() as usize);
        let (top, left) = (thread::index_2d_row() * TILE, thread::index_2d_col() * TILE);
        let mut sums = [[0.0f32; TILE]; TILE];
        for start in (0..k).step_by(DEPTH) {
            for i in 0..TILE {
                let (row, col) = (top + i, left + i);
                a_tile[x][y][i] =
                    if row < m && start + x < k { a[row * k + start + x] } else { 0.0 };
                b_tile[y][x][i] =
                    if col < n && start + y < k { b[(start + y) * n + col] } else { 0.0 };
            }
            thread::sync_threads();
            #[unroll]
            for step in 0..DEPTH {
                let (column, row) = (a_tile[step][y], b_tile[step][x]);
                for (sums, a) in sums.iter_mut().zip(&column) {
                    sums.iter_mut().zip(&row).for_each(|(sum, b)| *sum += a * b);
                }
            }
            if !RACE {
                thread::sync_threads();
            }
        }
        for (row, sums) in (top..).zip(&sums) {
            for (col, sum) in (left..).zip(sums).filter(|(col, _)| row < m && *col < n) {
                // SAFETY: no other thread has this row and column.
                *unsafe { c.get_mut_at(row * n + col) }.expect("c is m × n") = *sum;
            }
        }
    }
}
