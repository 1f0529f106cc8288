//! Sums an array: within each thread, then across its block, then across blocks with an atomic.
#![forbid(unsafe_code)]

mod common;

use std::sync::atomic::{AtomicU32, Ordering};

use cukiln::prelude::*;

const THREADS: u32 = 256;

#[cuda_module]
pub(crate) mod kernels {
    use super::*;

    #[kernel]
    #[launch_bounds(THREADS)]
    pub fn sum(input: &[u32], total: &[AtomicU32]) {
        assert_eq!(block::size(), THREADS);
        let threads = thread::gridDim_x() as usize * THREADS as usize;
        let own = input.iter().skip(thread::index_1d().get()).step_by(threads);
        let sum =
            block::reduce(own.fold(0u32, |sum, value| sum.wrapping_add(*value)), u32::wrapping_add);
        if block::rank() == 0 {
            total[0].fetch_add(sum, Ordering::Relaxed);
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
