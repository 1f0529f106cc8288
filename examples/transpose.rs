//! Transposes a matrix through a shared tile, so that both the reads and the writes are coalesced.
#![forbid(unsafe_code)]

mod common;

use cukiln::block::Tile;
use cukiln::prelude::*;
use cukiln::thread::Index2D;

const TILE: usize = 16;
const ROWS: usize = 70;
const COLS: usize = 45;

#[cuda_module]
pub(crate) mod kernels {
    use super::*;

    /// The grid covers the output, which has `COLS` rows of `ROWS`.
    #[kernel]
    pub fn transpose<const ROWS: usize, const COLS: usize>(
        input: &[f32],
        mut output: DisjointSlice<f32, Index2D<ROWS>>,
        // The extra column puts the elements of a column in different banks.
        mut tile: SharedMemory<Tile<f32, TILE, TILE, { TILE + 1 }>>,
    ) {
        assert_eq!(
            (thread::blockDim_x(), thread::blockDim_y(), thread::blockDim_z()),
            (TILE as u32, TILE as u32, 1)
        );
        let origin =
            [thread::blockIdx_x(), thread::blockIdx_y()].map(|block| block as usize * TILE);
        let tile = block::phase(tile.load(input, [ROWS, COLS], origin, 0.0));
        if let Some(out) = thread::index_2d::<ROWS>().and_then(|index| output.get_mut(index)) {
            *out = tile[thread::threadIdx_x() as usize][thread::threadIdx_y() as usize];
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
    kernels::load(&device)?.transpose::<ROWS, COLS>(
        config,
        &device.upload(&input)?,
        &mut output,
    )?;
    let expected: Vec<_> =
        (0..ROWS * COLS).map(|index| input[index % ROWS * COLS + index / ROWS]).collect();
    assert_eq!(output.to_vec()?, expected);
    println!("{ROWS} × {COLS} transposed on {device}");
    Ok(())
}
