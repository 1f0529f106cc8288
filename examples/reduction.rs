//! Sums an array: within each warp by shuffles or, from sm_80, one instruction; then across warps
//! through shared memory; then across blocks with an atomic.

mod common;

use std::sync::atomic::{AtomicU32, Ordering};

use cukiln::prelude::*;

const THREADS: u32 = 256;

fn warp_sum(mut value: u32) -> u32 {
    if arch::at_least(8, 0) {
        return warp::redux_sync_add(u32::MAX, value);
    }
    for distance in [16, 8, 4, 2, 1] {
        value = value.wrapping_add(warp::shuffle_xor(value, distance));
    }
    value
}

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    #[launch_bounds(THREADS)]
    pub fn sum(input: &[u32], total: &[AtomicU32]) {
        static mut WARP_SUMS: SharedArray<u32, 32> = SharedArray::UNINIT;
        let threads = thread::gridDim_x() as usize * thread::blockDim_x() as usize;
        let own = input.iter().skip(thread::index_1d().get()).step_by(threads);
        let sum = warp_sum(own.fold(0, |sum, value| sum.wrapping_add(*value)));
        let (warp, lane) = (warp::warp_id() as usize, warp::lane_id() as usize);
        if lane == 0 {
            // SAFETY: each warp writes its own element.
            unsafe { WARP_SUMS[warp] = sum };
        }
        thread::sync_threads();
        if warp == 0 {
            let warps = thread::blockDim_x().div_ceil(32) as usize;
            // SAFETY: those elements were written before the barrier.
            let sum = warp_sum(if lane < warps { unsafe { WARP_SUMS[lane] } } else { 0 });
            if lane == 0 {
                total[0].fetch_add(sum, Ordering::Relaxed);
            }
        }
    }
}

fn main() -> Result<(), cukiln::Error> {
    let device = Device::from_env()?;
    let values = common::words(1, 100_003);
    let mut total = device.zeros::<u32>(1)?;
    kernels::load(&device)?.sum(
        LaunchConfig::linear(12, THREADS),
        &device.upload(&values)?,
        &mut total,
    )?;
    assert_eq!(total.to_vec()?, [values.iter().fold(0u32, |sum, value| sum.wrapping_add(*value))]);
    println!("{} values summed on {device}", values.len());
    Ok(())
}
