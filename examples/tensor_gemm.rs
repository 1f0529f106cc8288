//! A `bf16` matrix product on tensor cores: `cp.async` fills two shared stages in turn, `ldmatrix`
//! loads the fragments, and `mma.sync` multiplies them.

mod common;

use cukiln::async_copy::{cp_async_cg_16, cp_async_commit_group, cp_async_wait_group};
use cukiln::half::bf16;
use cukiln::prelude::*;
use cukiln::vector::{Bf16x8, as_vectors};
use cukiln::wmma::{ldmatrix_x2, ldmatrix_x4, mma_m16n8k16_f32_bf16};

/// A block's four warps compute `TILE × TILE` results, 16 × 16 each.
const TILE: usize = 32;

#[cuda_module]
mod kernels {
    use super::*;

    /// `c = a × b` for `a` and `c` by rows and `b` by columns.
    ///
    /// # Safety
    ///
    /// The grid must be `n / TILE` by `m / TILE` blocks of 128 threads, and `TILE` must divide `k`.
    #[kernel]
    #[needs_cc(8.0)]
    #[launch_bounds(128)]
    pub unsafe fn gemm(n: usize, k: usize, a: &[bf16], b: &[bf16], mut c: DisjointSlice<f32>) {
        /// For each stage and input, `TILE` rows of four vectors, and one more against bank conflicts.
        static mut STAGES: SharedArray<[[[Bf16x8; 5]; TILE]; 2], 2> = SharedArray::UNINIT;
        let inputs = [a, b].map(|input| as_vectors::<Bf16x8>(input).expect("a buffer is aligned"));
        let (rank, lane, warp) =
            (thread::threadIdx_x() as usize, warp::lane_id() as usize, warp::warp_id() as usize);
        let origins =
            [thread::blockIdx_y(), thread::blockIdx_x()].map(|block| block as usize * TILE);
        // SAFETY: it only computes an address, and the indices are checked.
        let slot = |stage: usize, input: usize, row: usize, vector: usize| unsafe {
            (&raw mut (*SharedArray::as_raw_mut_ptr(&raw mut STAGES).add(stage % 2))[input][row]
                [vector])
                .cast::<u32>()
        };
        let fetch = |step: usize| {
            for input in 0..2 {
                let from =
                    &inputs[input][(origins[input] + rank / 4) * (k / 8) + step * 4 + rank % 4];
                // SAFETY: each thread has its own slot, and the stage's last readers are behind a barrier.
                unsafe {
                    cp_async_cg_16(
                        slot(step, input, rank / 4, rank % 4),
                        std::ptr::from_ref(from).cast(),
                    )
                };
            }
        };

        let (top, left) = (warp / 2 * 16, warp % 2 * 16);
        let mut sums = [[0.0; 4]; 2];
        fetch(0);
        cp_async_commit_group();
        for step in 0..k / TILE {
            if step + 1 < k / TILE {
                fetch(step + 1);
            }
            cp_async_commit_group();
            cp_async_wait_group(1);
            thread::sync_threads();
            for vector in [0, 2] {
                // SAFETY: whole warps are here, and this stage's copies are behind the barrier.
                unsafe {
                    let a = ldmatrix_x4(slot(step, 0, top + lane % 16, vector + lane / 16));
                    for (half, sums) in sums.iter_mut().enumerate() {
                        let b = ldmatrix_x2(slot(
                            step,
                            1,
                            left + half * 8 + lane % 8,
                            vector + lane / 8 % 2,
                        ));
                        *sums = mma_m16n8k16_f32_bf16(*sums, a, b);
                    }
                }
            }
            thread::sync_threads();
        }
        for (index, sum) in sums.as_flattened().iter().enumerate() {
            let row = origins[0] + top + lane / 4 + index % 4 / 2 * 8;
            let col = origins[1] + left + index / 4 * 8 + lane % 4 * 2 + index % 2;
            // SAFETY: no other thread has this row and column.
            *unsafe { c.get_mut_at(row * n + col) }.expect("c is m × n") = *sum;
        }
    }
}

fn main() -> Result<(), cukiln::Error> {
    let device = Device::from_env()?;
    let sizes @ (m, n, k) = (64, 96, 128);
    let narrow =
        |seed, len| common::floats(seed, len).into_iter().map(bf16::from_f32).collect::<Vec<_>>();
    let (a, b) = (narrow(1, m * k), narrow(2, n * k));
    let mut c = device.zeros::<f32>(m * n)?;
    let config = LaunchConfig {
        grid_dim: ((n / TILE) as u32, (m / TILE) as u32, 1),
        ..LaunchConfig::linear(1, 128)
    };
    // SAFETY: the launch is as the kernel asks.
    unsafe {
        kernels::load(&device)?.gemm(config, n, k, &device.upload(&a)?, &device.upload(&b)?, &mut c)
    }?;
    let expected =
        common::product(sizes, |row, i| a[row * k + i].to_f32(), |i, col| b[col * k + i].to_f32());
    common::assert_close(&c.to_vec()?, &expected, 1e-5);
    println!("{m} × {n} × {k} multiplied on {device}");
    Ok(())
}
