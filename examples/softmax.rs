//! The softmax of each row, a block a row, with the row kept in dynamic shared memory.
#![forbid(unsafe_code)]

mod common;

use cukiln::parts::{Chunks, PerBlock};
use cukiln::prelude::*;

const ROWS: usize = 6;
/// More than the 48 KiB that a block gets without asking.
const COLS: usize = 13_000;

#[cuda_module]
pub(crate) mod kernels {
    use super::*;

    /// `kept` must be as long as a row.
    #[kernel]
    pub fn softmax(
        input: &[f32],
        mut output: DisjointChunks<f32, PerBlock>,
        mut kept: SharedMemory<[f32]>,
    ) {
        let cols = output.chunk_len();
        assert_eq!(kept.len(), cols);
        for mut out in output.iter_mut() {
            let row = &input[out.index() * cols..][..cols];
            let own = (block::rank() as usize..cols).step_by(block::size() as usize);
            let max = block::reduce(own.map(|col| row[col]).fold(f32::MIN, f32::max), f32::max);
            let mut sum = 0.0;
            let exponentials = block::phase(kept.fill(|col| {
                let exponential = (row[col] - max).exp();
                sum += exponential;
                exponential
            }));
            let scale = block::reduce(sum, |a, b| a + b).recip();
            for (col, out) in out.iter_mut() {
                *out = exponentials[col] * scale;
            }
        }
    }
}

fn main() -> Result<(), cukiln::Error> {
    let device = Device::from_env()?;
    let input: Vec<_> =
        common::floats(1, ROWS * COLS).into_iter().map(|value| 20.0 * value).collect();
    let mut output = device.zeros::<f32>(input.len())?;
    let (config, rows) = (LaunchConfig::linear(ROWS as u32, 128), Chunks::new(&mut output, COLS));
    kernels::load(&device)?.softmax(config, &device.upload(&input)?, rows, COLS)?;

    // Scaled so that a row's mean is 1, which makes the tolerance a relative one.
    let expected = input.chunks(COLS).flat_map(|row| {
        let sum: f64 = row.iter().map(|value| f64::from(*value).exp()).sum();
        row.iter().map(move |value| f64::from(*value).exp() / sum * COLS as f64)
    });
    let scaled: Vec<_> = output.to_vec()?.into_iter().map(|value| value * COLS as f32).collect();
    common::assert_close(&scaled, &expected.collect::<Vec<_>>(), 1e-5);
    println!("{ROWS} rows of {COLS} normalised on {device}");
    Ok(())
}
