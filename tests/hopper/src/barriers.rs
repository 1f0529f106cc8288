//! `mbarrier`, named barriers, `elect`, `setmaxnreg`, and a pipeline between warps.

use cukiln::mbarrier::Mbarrier;
use cukiln::pipeline::Pipeline;
use cukiln::prelude::*;
use cukiln::tile::{RowMajor, SharedTile};
use cukiln::tma::{Tensor, TensorMap};
use cukiln::{Error, barrier, warpgroup};

type Row = SharedTile<u32, 1, 64, RowMajor>;
type Rows = Pipeline<Row, 3>;

#[cuda_module]
mod kernels {
    use super::*;

    /// Passes each value on to the next thread, five times, and then once more on the renewed barrier.
    #[kernel]
    #[needs_cc(9.0)]
    pub fn rotate(mut output: DisjointSlice<u32>) {
        let (index, mut value) = (thread::threadIdx_x() as usize, thread::threadIdx_x());
        // SAFETY: a phase or a block's barrier lies between each write and read, and around each `init`.
        unsafe {
            let (mut slots, mut word) = (shared_array!(u32, 128), shared_array!(u64, 1));
            let barrier = &*word.as_mut_ptr().cast::<Mbarrier>();
            for rounds in [5, 1] {
                if index == 0 {
                    barrier.init(64);
                    assert!(barrier.try_wait(1) && !barrier.try_wait(0));
                }
                thread::sync_threads();
                for round in 0..rounds {
                    slots[round % 2 * 64 + index] = value;
                    barrier.arrive();
                    while !barrier.try_wait(round as u32 % 2) {}
                    value = slots[round % 2 * 64 + (index + 63) % 64];
                }
                thread::sync_threads();
                if index == 0 {
                    barrier.invalidate();
                }
            }
        }
        *output.get_mut(thread::index_1d()).unwrap() = value;
    }

    /// Warp 0 hands its values to warp 2, while warp 1 has returned.
    #[kernel]
    #[needs_cc(9.0)]
    pub fn hand_over(mut output: DisjointSlice<u32>) {
        let lane = warp::lane_id();
        // SAFETY: the two warps meet between the write and the read.
        unsafe {
            let mut slots = shared_array!(u32, 32);
            if warp::warp_id() == 2 {
                barrier::sync(15, 64);
                *output.get_mut_at(lane as usize).unwrap() = slots[lane as usize];
            } else if warp::warp_id() == 0 {
                let chosen =
                    if lane < 8 { warp::elect_sync(0xff) } else { warp::elect_sync(!0xff) };
                slots[31 - lane as usize] = lane + 100 * warp::ballot(chosen).count_ones();
                barrier::arrive(15, 64);
            }
        }
    }

    /// Sums the columns, with a warpgroup that loads and two warps of another that add.
    #[kernel]
    #[needs_cc(9.0a)]
    #[launch_bounds(256, 2)]
    pub fn sum_rows(matrix: &TensorMap<Row>, rows: i32, mut output: DisjointSlice<u32>) {
        let rank = warpgroup::rank() as usize;
        // SAFETY: there is room for the pipeline, and each end is taken once, after the barrier.
        unsafe {
            let pipeline = &*DynamicSharedArray::<Rows>::get();
            if thread::threadIdx_x() == 0 {
                pipeline.init(2);
            }
            thread::sync_threads();
            if warpgroup::id() == 1 {
                warpgroup::setmaxnreg_dec::<40>();
                if rank == 0 {
                    let mut producer = pipeline.producer();
                    for row in 0..rows {
                        let (stage, full) = producer.acquire(Row::BYTES);
                        matrix.load([row, 0], stage.all(), full);
                    }
                    producer.finish();
                }
            } else {
                warpgroup::setmaxnreg_inc::<216>();
                if rank < 64 {
                    let mut consumer = pipeline.consumer();
                    for _ in 0..rows {
                        *output.get_mut_at(rank).unwrap() += consumer.wait().all().get(0, rank);
                        consumer.release();
                    }
                }
            }
        }
    }
}

const SUM_ROWS: LaunchConfig =
    LaunchConfig { shared_mem_bytes: size_of::<Rows>() as u32, ..LaunchConfig::linear(1, 256) };

/// After `setmaxnreg` a panic is spelled in another way, and must still fail the launch.
pub fn check_panic(device: &Device) -> Result<(), Error> {
    let (matrix, mut short) = (device.zeros(64)?, device.zeros(63)?);
    let outcome =
        kernels::load(device)?.sum_rows(SUM_ROWS, Tensor::new(&matrix, [1, 64]), 1, &mut short);
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains("panicked"), "{message}");
    Ok(())
}

pub fn check(device: &Device) -> Result<(), Error> {
    let (module, mut output) = (kernels::load(device)?, device.zeros(64)?);
    let matrix = device.upload(&Vec::from_iter(0..20 * 64))?;
    module.sum_rows(SUM_ROWS, Tensor::new(&matrix, [20, 64]), 20, &mut output)?;
    assert_eq!(output.to_vec()?, Vec::from_iter((0..64).map(|col| 20 * col + 64 * 190)));
    module.rotate(LaunchConfig::linear(1, 64), &mut output)?;
    assert_eq!(output.to_vec()?, Vec::from_iter((0..64).map(|index| (index + 58) % 64)));
    module.hand_over(LaunchConfig::linear(1, 96), &mut output)?;
    assert_eq!(output.to_vec()?[..32], Vec::from_iter((200..232).rev()));
    Ok(())
}
