//! The softmax of each row, a block a row, with the row kept in dynamic shared memory.

mod common;

use cukiln::prelude::*;

const ROWS: usize = 6;
/// More than the 48 KiB that a block gets without asking.
const COLS: usize = 13_000;

/// Combines one value from each thread of the block, and gives every thread the result.
fn across_block(mut value: f32, combine: impl Fn(f32, f32) -> f32) -> f32 {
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
    thread::sync_threads();
    result.expect("a block has at least one whole warp")
}

#[cuda_module]
mod kernels {
    use super::*;

    /// # Safety
    ///
    /// The launch must be one-dimensional, with shared memory for `cols` floats.
    #[kernel]
    pub unsafe fn softmax(cols: usize, input: &[f32], mut output: DisjointSlice<f32>) {
        let start = thread::blockIdx_x() as usize * cols;
        let (row, kept) = (&input[start..][..cols], DynamicSharedArray::<f32>::get());
        let own = (thread::threadIdx_x() as usize..cols).step_by(thread::blockDim_x() as usize);
        let max = across_block(own.clone().map(|col| row[col]).fold(f32::MIN, f32::max), f32::max);
        let mut sum = 0.0;
        for col in own.clone() {
            let exponential = (row[col] - max).exp();
            // SAFETY: the memory has `cols` elements, and this column is this thread's alone.
            unsafe { kept.add(col).write(exponential) };
            sum += exponential;
        }
        let scale = across_block(sum, |a, b| a + b).recip();
        for col in own {
            // SAFETY: as above, and this row is this block's alone.
            unsafe {
                *output.get_mut_at(start + col).expect("as long as the input") =
                    kept.add(col).read() * scale
            };
        }
    }
}

fn main() -> Result<(), cukiln::Error> {
    let device = Device::from_env()?;
    let input: Vec<_> =
        common::floats(1, ROWS * COLS).into_iter().map(|value| 20.0 * value).collect();
    let mut output = device.zeros::<f32>(input.len())?;
    let config = LaunchConfig {
        shared_mem_bytes: 4 * COLS as u32,
        ..LaunchConfig::linear(ROWS as u32, 128)
    };
    // SAFETY: the launch is as the kernel asks.
    unsafe { kernels::load(&device)?.softmax(config, COLS, &device.upload(&input)?, &mut output) }?;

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
