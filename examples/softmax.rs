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

    /// The grid has a block for each row, and `kept` is as long as one.
    #[kernel]
    pub fn softmax(
        input: &[f32],
        mut output: DisjointChunks<f32, PerBlock>,
        mut kept: SharedMemory<[f32]>,
    ) {
        let cols = output.chunk_len();
        assert_eq!(kept.len(), cols);
        let Some(mut out) = output.iter_mut().next() else { return };
        let row = &input[out.index() * cols..][..cols];
        let (mut max, mut sum) = (f32::MIN, 0.0);
        let mut values = block::phase(kept.fill(|col| {
            max = max.max(row[col]);
            row[col]
        }));
        let max = block::reduce(max, f32::max);
        block::phase(values.update(|_, value| {
            *value = (*value - max).exp();
            sum += *value;
        }));
        let scale = block::reduce(sum, |a, b| a + b).recip();
        for (col, out) in out.iter_mut() {
            *out = values[col] * scale;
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
