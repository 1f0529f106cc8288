//! The Rust side of the benchmark. Reads are bounds-checked, and so are writes.
//!
//! The comments in capitals hold the generated code to what makes it fast; see `tests/codegen`.
// RUN: --arch sm_90
// LACKS: call.uni
// The one use of local memory is libdevice's, for the sine of a huge angle.
// COUNT: 1 .local .align

use std::array::from_fn;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use cukiln::async_copy::{cp_async_cg_16, cp_async_wait_all};
use cukiln::atomic::BlockAtomicU32;
use cukiln::prelude::*;
use cukiln::thread::BlockIndex;
use cukiln::vector::{Bf16x8, F32x4, U32x4};
use cukiln::wmma::{ldmatrix_x4, mma_m16n8k16_f32_bf16};

/// Two results that lie side by side.
#[derive(Clone, Copy, Default)]
#[repr(C, align(8))]
pub struct F32x2(pub [f32; 2]);

fn rank() -> usize {
    thread::threadIdx_x() as usize
}

/// Every element of `input` that falls to this thread when the grid strides over it.
fn strided<T>(input: &[T]) -> impl Iterator<Item = &T> {
    let threads = thread::gridDim_x() as usize * thread::blockDim_x() as usize;
    (thread::index_1d().get()..input.len()).step_by(threads).map(|index| &input[index])
}

/// Combines one value from each of the block's 256 threads. Each `SLOT` has its own memory.
fn across_block<const SLOT: usize>(mut value: f32, combine: impl Fn(f32, f32) -> f32) -> f32 {
    // SAFETY: each warp writes its own element before the barrier, and each slot is used once.
    let mut of_warps = unsafe { shared_array!(([f32; 8], [(); SLOT]), 1) };
    for step in (0..5).rev() {
        value = combine(value, warp::shuffle_xor_f32(value, 1 << step));
    }
    if rank().is_multiple_of(32) {
        of_warps[0].0[rank() / 32] = value;
    }
    thread::sync_threads();
    of_warps[0].0[1..].iter().fold(of_warps[0].0[0], |all, one| combine(all, *one))
}

/// This thread's 16 floats of a row of 4096.
fn load_row(rows: &[F32x4], row: usize) -> [f32; 16] {
    let row = &rows[row * 1024..][..1024];
    let parts: [F32x4; 4] = from_fn(|part| row[part * 256 + rank()]);
    from_fn(|index| parts[index / 4].0[index % 4])
}

fn store_row(mut rows: DisjointSlice<F32x4>, values: [f32; 16]) {
    for part in 0..4 {
        let index = thread::blockIdx_x() as usize * 1024 + part * 256 + rank();
        // SAFETY: a block of 256 threads has the row to itself.
        *unsafe { rows.get_mut_at(index) }.unwrap() =
            F32x4(from_fn(|lane| values[4 * part + lane]));
    }
}

#[cuda_module]
pub mod kernels {
    use super::*;

    // KERNEL: vecadd
    // COUNT: 2 ld.global.nc
    #[kernel]
    pub fn vecadd(a: &[f32], b: &[f32], mut c: DisjointSlice<f32>) {
        let index = thread::index_1d();
        let i = index.get();
        if let Some(out) = c.get_mut(index) {
            *out = a[i] + b[i];
        }
    }

    #[kernel]
    pub fn maths(input: &[f32], mut output: DisjointSlice<f32>) {
        let index = thread::index_1d();
        let i = index.get();
        if let Some(out) = output.get_mut(index) {
            let x = input[i];
            *out = (3.0 * x).sin() * (-x * x).exp() + (2.0 + x).ln() * x.cos() + x.tanh();
        }
    }

    #[kernel]
    #[launch_bounds(256)]
    pub fn reduction(input: &[F32x4], mut sums: DisjointSlice<f32, BlockIndex>) {
        let sum = strided(input).map(|F32x4([x, y, z, w])| (x + y) + (z + w)).sum();
        let sum = across_block::<0>(sum, |a, b| a + b);
        if let Some(out) = thread::block_index_1d().and_then(|index| sums.get_mut(index)) {
            *out = sum;
        }
    }

    #[kernel]
    #[launch_bounds(256)]
    pub fn scan(input: &[U32x4], mut output: DisjointSlice<U32x4>) {
        // SAFETY: each warp writes its own element before the barrier.
        let mut of_warps = unsafe { shared_array!(u32, 8) };
        let (index, lane, warp) = (thread::index_1d(), rank() % 32, rank() / 32);
        let U32x4(mut values) = input.get(index.get()).copied().unwrap_or_default();
        for i in 1..4 {
            values[i] = values[i].wrapping_add(values[i - 1]);
        }
        let mut total = values[3];
        for step in 0..5 {
            let before = warp::shuffle_up(total, 1 << step);
            if lane >= 1 << step {
                total = total.wrapping_add(before);
            }
        }
        if lane == 31 {
            of_warps[warp] = total;
        }
        thread::sync_threads();
        let earlier = (0..7).filter(|other| *other < warp).map(|other| of_warps[other]);
        let offset = earlier.fold(total.wrapping_sub(values[3]), u32::wrapping_add);
        if let Some(out) = output.get_mut(index) {
            *out = U32x4(values.map(|value| value.wrapping_add(offset)));
        }
    }

    // KERNEL: histogram
    // HAS: ld.global.nc.v4
    // COUNT: 16 .shared.add
    #[kernel]
    #[launch_bounds(256)]
    pub fn histogram(input: &[U32x4], counts: &[AtomicU32]) {
        static mut LOCAL: SharedArray<u32, 256> = SharedArray::UNINIT;
        // SAFETY: a byte indexes within the array, and every access to it is atomic in the block.
        let local = |bin: u8| unsafe {
            BlockAtomicU32::from_ptr(SharedArray::as_raw_mut_ptr(&raw mut LOCAL).add(bin.into()))
        };
        local(rank() as u8).store(0, Relaxed);
        thread::sync_threads();
        for U32x4(words) in strided(input) {
            for byte in words.map(u32::to_le_bytes).as_flattened() {
                local(*byte).fetch_add(1, Relaxed);
            }
        }
        thread::sync_threads();
        counts[rank()].fetch_add(local(rank() as u8).load(Relaxed), Relaxed);
    }

    #[kernel]
    #[launch_bounds(256)]
    pub fn transpose(input: &[f32], mut output: DisjointSlice<f32>, side: u32) {
        // SAFETY: each thread of a 32 × 8 block writes its own elements before the barrier.
        let mut tile = unsafe { shared_array!([f32; 33], 32) };
        let (x, y, side) = (rank(), thread::threadIdx_y() as usize, side as usize);
        let (left, top) = (thread::blockIdx_x() as usize * 32, thread::blockIdx_y() as usize * 32);
        for row in (0..32).step_by(8) {
            tile[y + row][x] = input[(top + y + row) * side + left + x];
        }
        thread::sync_threads();
        for row in (0..32).step_by(8) {
            // SAFETY: no other thread has this row and column.
            *unsafe { output.get_mut_at((left + y + row) * side + top + x) }.unwrap() =
                tile[x][y + row];
        }
    }

    // The six bounds checks are one, so the five loads are in flight together.
    // KERNEL: stencil
    // HAS: trap; ... ld.global.nc ... ld.global.nc ... ld.global.nc ... ld.global.nc ... ld.global.nc
    // COUNT: 1 trap; exit;
    // LACKS: max.u64
    #[kernel]
    pub fn stencil(input: &[f32], mut output: DisjointSlice<f32>, side: u32) {
        let (row, col, side) = (thread::index_2d_row(), thread::index_2d_col(), side as usize);
        if row == 0 || col == 0 || row + 1 >= side || col + 1 >= side {
            return;
        }
        let at = row * side + col;
        let value = 0.5 * input[at]
            + 0.125 * (input[at - 1] + input[at + 1] + input[at - side] + input[at + side]);
        // SAFETY: no other thread has this row and column.
        *unsafe { output.get_mut_at(at) }.unwrap() = value;
    }

    #[kernel]
    #[launch_bounds(256)]
    pub fn softmax(input: &[F32x4], output: DisjointSlice<F32x4>) {
        let values = load_row(input, thread::blockIdx_x() as usize);
        let most = across_block::<0>(
            values.iter().fold(f32::MIN, |most, value| most.max(*value)),
            f32::max,
        );
        let values = values.map(|value| (value - most).exp());
        let scale = 1.0 / across_block::<1>(values.iter().sum(), |a, b| a + b);
        store_row(output, values.map(|value| value * scale));
    }

    #[kernel]
    #[launch_bounds(256)]
    pub fn layer_norm(input: &[F32x4], gains: &[F32x4], output: DisjointSlice<F32x4>) {
        let values = load_row(input, thread::blockIdx_x() as usize);
        let mean = across_block::<0>(values.iter().sum(), |a, b| a + b) / 4096.0;
        let squares = values.iter().map(|value| (value - mean) * (value - mean)).sum();
        let scale = 1.0 / (across_block::<1>(squares, |a, b| a + b) / 4096.0 + 1e-5).sqrt();
        let gains = load_row(gains, 0);
        store_row(output, from_fn(|i| (values[i] - mean) * scale * gains[i]));
    }

    // KERNEL: n_body
    // COUNT: 3 ld.global.nc.v
    // HAS: st.shared.v
    // COUNT: 16 rsqrt.approx
    #[kernel]
    #[launch_bounds(256)]
    pub fn n_body(bodies: &[F32x4], mut output: DisjointSlice<F32x4>) {
        // SAFETY: each thread writes its own element, and barriers lie on both sides of the reads.
        let mut tile = unsafe { shared_array!(F32x4, 256) };
        let index = thread::index_1d();
        let (F32x4(own), mut acceleration) = (bodies[index.get()], [0.0; 4]);
        for chunk in bodies.chunks_exact(256) {
            tile[rank()] = chunk[rank()];
            thread::sync_threads();
            #[unroll(16)]
            for other in 0..256 {
                let F32x4(body) = tile[other];
                let offset: [f32; 3] = from_fn(|axis| body[axis] - own[axis]);
                let inverse = cukiln::float::rsqrt_approx_ftz_f32(
                    offset.iter().fold(0.01, |sum, d| sum + d * d),
                );
                let pull = body[3] * inverse * inverse * inverse;
                acceleration.iter_mut().zip(&offset).for_each(|(sum, d)| *sum += d * pull);
            }
            thread::sync_threads();
        }
        *output.get_mut(index).unwrap() = F32x4(acceleration);
    }

    #[kernel]
    pub fn hash(input: &[u32], mut output: DisjointSlice<u32>) {
        let index = thread::index_1d();
        let i = index.get();
        if let Some(out) = output.get_mut(index) {
            let mut state = u64::from(input[i]);
            for _ in 0..16 {
                state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
                state = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
                state = (state ^ state >> 27).wrapping_mul(0x94d0_49bb_1331_11eb).rotate_left(13);
            }
            *out = (state >> 32) as u32 ^ state as u32;
        }
    }

    /// 128 × 128 results a block and 8 × 8 a thread. `vectors` is a quarter of the matrices' side.
    // KERNEL: sgemm
    // COUNT: 512 fma.rn.f32
    // Both tiles are read a step ahead, each in one load.
    // COUNT: 4 ld.global.nc.v
    // HAS: st.shared ... ld.global.nc.v ... ld.global.nc.v ... bar.sync
    #[kernel]
    #[launch_bounds(256, 2)]
    pub fn sgemm(a: &[F32x4], b: &[F32x4], mut c: DisjointSlice<F32x4>, vectors: u32) {
        // SAFETY: each thread writes its own elements, and barriers lie on both sides of the reads.
        let (mut a_tile, mut b_tile) =
            unsafe { (shared_array!([F32x4; 32], 8), shared_array!([F32x4; 32], 8)) };
        let (rank, vectors) = (rank(), vectors as usize);
        let (x, y) = (rank % 16, rank / 16);
        let (top, left) = (thread::blockIdx_y() as usize * 128, thread::blockIdx_x() as usize * 32);
        let mut sums = [[0.0f32; 8]; 8];
        for step in 0..vectors / 2 {
            let F32x4(from_a) = a[(top + rank / 2) * vectors + 2 * step + rank % 2];
            b_tile[rank / 32][rank % 32] = b[(8 * step + rank / 32) * vectors + left + rank % 32];
            for (k, value) in from_a.iter().enumerate() {
                a_tile[rank % 2 * 4 + k][rank / 8].0[rank / 2 % 4] = *value;
            }
            thread::sync_threads();
            for k in 0..8 {
                let (column, row) =
                    ([a_tile[k][y].0, a_tile[k][y + 16].0], [b_tile[k][x].0, b_tile[k][x + 16].0]);
                for (sums, a) in sums.iter_mut().zip(column.as_flattened()) {
                    sums.iter_mut().zip(row.as_flattened()).for_each(|(sum, b)| *sum += a * b);
                }
            }
            thread::sync_threads();
        }
        for (i, sums) in sums.iter().enumerate() {
            for half in 0..2 {
                let index = (top + i / 4 * 64 + 4 * y + i % 4) * vectors + left + 16 * half + x;
                // SAFETY: no other thread has this row and column.
                *unsafe { c.get_mut_at(index) }.unwrap() =
                    F32x4(from_fn(|lane| sums[4 * half + lane]));
            }
        }
    }

    /// 128 × 128 results a block and 64 × 32 a warp; `b` is by columns. `vectors` is an eighth of
    /// the side.
    // KERNEL: tensor_gemm
    // COUNT: 32 mma.sync
    // HAS: .shared.b16 ... [%r
    #[kernel]
    #[launch_bounds(256, 2)]
    pub fn tensor_gemm(a: &[Bf16x8], b: &[Bf16x8], mut c: DisjointSlice<F32x2>, vectors: u32) {
        // SAFETY: a stage is read only after its copies and a barrier, and refilled after another.
        let mut stages = unsafe { shared_array!([[[Bf16x8; 5]; 128]; 2], 2) };
        let (rank, vectors) = (rank(), vectors as usize);
        let (lane, top, left) = (rank % 32, rank / 128 * 64, rank / 32 % 4 * 32);
        let origins = [thread::blockIdx_y() as usize * 128, thread::blockIdx_x() as usize * 128];
        let mut slot = |step: usize, input: usize, row: usize, k: usize| {
            (&raw mut stages[step % 2][input][row][k]).cast::<u32>()
        };
        let rows: [[&[Bf16x8]; 2]; 2] = from_fn(|input| {
            from_fn(|half| {
                &[a, b][input][(origins[input] + 64 * half + rank / 4) * vectors..][..vectors]
            })
        });
        let mut sums = [[[0.0f32; 4]; 4]; 4];
        let mut fetch_and_multiply = |fetched: Option<usize>, multiplied: Option<usize>| {
            if let Some(step) = fetched {
                for (input, rows) in rows.iter().enumerate() {
                    for (half, row) in rows.iter().enumerate() {
                        let from = std::ptr::from_ref(&row[4 * step + rank % 4]).cast();
                        // SAFETY: each thread has its own slots.
                        unsafe {
                            cp_async_cg_16(slot(step, input, 64 * half + rank / 4, rank % 4), from)
                        };
                    }
                }
            }
            let Some(step) = multiplied else { return };
            for k in (0..4).step_by(2) {
                // SAFETY: whole warps are here, and the stage is complete.
                unsafe {
                    let rows: [_; 4] = from_fn(|i| {
                        ldmatrix_x4(slot(step, 0, top + 16 * i + lane % 16, k + lane / 16))
                    });
                    let cols: [_; 2] = from_fn(|j| {
                        ldmatrix_x4(slot(
                            step,
                            1,
                            left + 16 * j + lane / 16 * 8 + lane % 8,
                            k + lane / 8 % 2,
                        ))
                    });
                    for (sums, row) in sums.iter_mut().zip(&rows) {
                        for (sums, col) in
                            sums.iter_mut().zip(cols.as_flattened().as_chunks::<2>().0)
                        {
                            *sums = mma_m16n8k16_f32_bf16(*sums, *row, *col);
                        }
                    }
                }
            }
        };
        fetch_and_multiply(Some(0), None);
        for step in 0..vectors / 4 {
            cp_async_wait_all();
            thread::sync_threads();
            fetch_and_multiply((step + 1 < vectors / 4).then_some(step + 1), Some(step));
        }
        for (index, pair) in
            sums.as_flattened().as_flattened().as_chunks::<2>().0.iter().enumerate()
        {
            let row = origins[0] + top + index / 8 * 16 + index % 2 * 8 + lane / 4;
            let col = (origins[1] + left) / 2 + index / 2 % 4 * 4 + lane % 4;
            // SAFETY: no other thread has this row and column.
            *unsafe { c.get_mut_at(row * 4 * vectors + col) }.unwrap() = F32x2(*pair);
        }
    }

    #[kernel]
    pub fn idle(_input: &[f32], _output: DisjointSlice<f32>) {}
}
