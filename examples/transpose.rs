//! Transposes a matrix through a shared tile, so that both the reads and the writes are coalesced.

mod common;

use cukiln::prelude::*;
use cukiln::thread::Index2D;

const TILE: usize = 16;
const ROWS: usize = 70;
const COLS: usize = 45;

#[cuda_module]
mod kernels {
    use super::*;

    /// The grid covers the output, which has `COLS` rows of `ROWS`.
    #[kernel]
    pub fn transpose(input: &[f32], mut output: DisjointSlice<f32, Index2D<ROWS>>) {
        // The extra column puts the elements of a column in different banks.
        static mut SHARED: SharedArray<[f32; TILE + 1], TILE> = SharedArray::UNINIT;
        assert_eq!([thread::blockDim_x(), thread::blockDim_y()], [TILE as u32; 2]);
        let (x, y) = (thread::threadIdx_x() as usize, thread::threadIdx_y() as usize);
        let row = thread::blockIdx_x() as usize * TILE + y;
        let col = thread::blockIdx_y() as usize * TILE + x;
        let value = if row < ROWS && col < COLS { input[row * COLS + col] } else { 0.0 };
        // SAFETY: each thread writes its own element.
        unsafe { SHARED[y][x] = value };
        thread::sync_threads();
        if let Some(out) = thread::index_2d::<ROWS>().and_then(|index| output.get_mut(index)) {
            // SAFETY: every element was written before the barrier.
            *out = unsafe { SHARED[x][y] };
        }
    }
}

fn main() -> Result<(), cukiln::Error> {
    let device = Device::from_env()?;
    let input = common::floats(1, ROWS * COLS);
    let mut output = device.zeros::<f32>(ROWS * COLS)?;
    let config = LaunchConfig {
        grid_dim: (ROWS.div_ceil(TILE) as u32, COLS.div_ceil(TILE) as u32, 1),
        block_dim: (TILE as u32, TILE as u32, 1),
        shared_mem_bytes: 0,
    };
    kernels::load(&device)?.transpose(config, &device.upload(&input)?, &mut output)?;
    let expected: Vec<_> =
        (0..ROWS * COLS).map(|index| input[index % ROWS * COLS + index / ROWS]).collect();
    assert_eq!(output.to_vec()?, expected);
    println!("{ROWS} × {COLS} transposed on {device}");
    Ok(())
}
