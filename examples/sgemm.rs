//! A tiled matrix product. Each block keeps tiles of both inputs in shared memory, and each thread
//! a tile of the result in registers. The sizes are const generics, so each tuning is an instance.
#![forbid(unsafe_code)]

mod common;

use std::array::from_fn;

use cukiln::block::Tile;
use cukiln::parts::{PerThread, Tiles};
use cukiln::prelude::*;

/// A block has `SIDE × SIDE` threads.
const SIDE: usize = 8;
/// How far along `k` one shared tile goes.
const DEPTH: usize = 8;

#[cuda_module]
pub(crate) mod kernels {
    use super::*;

    /// `c = a × b`, all by rows, with `TILE × TILE` results a thread. The grid covers `c`.
    #[kernel]
    // The second number gives the assembler the registers to start the next tiles' loads early.
    #[launch_bounds(SIDE * SIDE, 32 / TILE)]
    pub fn sgemm<const TILE: usize>(
        k: usize,
        a: &[f32],
        b: &[f32],
        mut c: DisjointTiles<f32, PerThread>,
        mut a_tile: SharedMemory<Tile<[f32; TILE], SIDE, DEPTH, { DEPTH + 1 }>>,
        mut b_tile: SharedMemory<Tile<[f32; TILE], DEPTH, SIDE>>,
    ) {
        assert_eq!(
            (thread::blockDim_x(), thread::blockDim_y(), thread::blockDim_z()),
            (SIDE as u32, SIDE as u32, 1)
        );
        assert_eq!(c.tile_size(), [TILE; 2]);
        let [m, n] = c.size();
        let (x, y) = (thread::threadIdx_x() as usize, thread::threadIdx_y() as usize);
        let [top, left] =
            [thread::blockIdx_y(), thread::blockIdx_x()].map(|block| block as usize * SIDE * TILE);
        let a = |row, col| if row < m && col < k { a[row * k + col] } else { 0.0 };
        let b = |row, col| if row < k && col < n { b[row * n + col] } else { 0.0 };
        let mut sums = [[0.0f32; TILE]; TILE];
        for start in (0..k).step_by(DEPTH) {
            let (a_tile, b_tile) = block::phase((
                a_tile.fill(|[y, step]| from_fn(|i| a(top + y * TILE + i, start + step))),
                b_tile.fill(|[step, x]| from_fn(|i| b(start + step, left + x * TILE + i))),
            ));
            #[unroll]
            for step in 0..DEPTH {
                let (column, row) = (a_tile[y][step], b_tile[step][x]);
                for (sums, a) in sums.iter_mut().zip(&column) {
                    sums.iter_mut().zip(&row).for_each(|(sum, b)| *sum += a * b);
                }
            }
        }
        let Some(mut own) = c.iter_mut().next() else { return };
        for (row, sums) in sums.iter().enumerate() {
            for (col, sum) in sums.iter().enumerate() {
                if let Some(out) = own.row_mut(row).and_then(|row| row.get_mut(col)) {
                    *out = *sum;
                }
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
    let tiles = Tiles::new(&mut c, [m, n], [TILE; 2]);
    kernels::load(device)?.sgemm::<TILE>(
        config,
        k,
        &device.upload(&a)?,
        &device.upload(&b)?,
        tiles,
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
