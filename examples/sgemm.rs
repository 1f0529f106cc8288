//! A tiled matrix product. Each block keeps tiles of both inputs in shared memory, and each thread
//! a tile of the result in registers. The sizes are const generics, so each tuning is an instance.

mod common;

use cukiln::prelude::*;

/// A block has `SIDE × SIDE` threads.
const SIDE: usize = 8;
/// How far along `k` one shared tile goes.
const DEPTH: usize = 8;

#[cuda_module]
mod kernels {
    use super::*;

    /// `c = a × b`, all by rows, with `TILE × TILE` results a thread.
    #[kernel]
    #[launch_bounds(SIDE * SIDE)]
    pub fn sgemm<const TILE: usize>(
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
            thread::sync_threads();
        }
        for (row, sums) in (top..).zip(&sums) {
            for (col, sum) in (left..).zip(sums).filter(|(col, _)| row < m && *col < n) {
                // SAFETY: no other thread has this row and column.
                *unsafe { c.get_mut_at(row * n + col) }.expect("c is m × n") = *sum;
            }
        }
    }
}

fn multiply<const TILE: usize>(device: &Device) -> Result<(), cukiln::Error> {
    let sizes @ (m, n, k) = (70, 50, 45);
    let (a, b) = (common::floats(1, m * k), common::floats(2, k * n));
    let mut c = device.zeros::<f32>(m * n)?;
    let config = LaunchConfig {
        grid_dim: (n.div_ceil(SIDE * TILE) as u32, m.div_ceil(SIDE * TILE) as u32, 1),
        block_dim: (SIDE as u32, SIDE as u32, 1),
        shared_mem_bytes: 0,
    };
    kernels::load(device)?.sgemm::<TILE>(
        config,
        sizes,
        &device.upload(&a)?,
        &device.upload(&b)?,
        &mut c,
    )?;
    let expected = common::product(sizes, |row, i| a[row * k + i], |i, col| b[i * n + col]);
    common::assert_close(&c.to_vec()?, &expected, 1e-5);
    Ok(())
}

fn main() -> Result<(), cukiln::Error> {
    let device = Device::from_env()?;
    multiply::<2>(&device)?;
    multiply::<4>(&device)?;
    println!("two tunings multiplied on {device}");
    Ok(())
}
