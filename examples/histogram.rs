//! Counts bytes with block-scoped atomics in shared memory, then adds each block's counts up.

mod common;

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use cukiln::atomic::BlockAtomicU32;
use cukiln::prelude::*;

const BINS: usize = 256;

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn histogram(bytes: &[u8], counts: &[AtomicU32]) {
        static mut LOCAL: SharedArray<u32, BINS> = SharedArray::UNINIT;
        // SAFETY: a byte indexes within the array, and every access to it is atomic in the block.
        let local = |bin: u8| unsafe {
            BlockAtomicU32::from_ptr(SharedArray::as_raw_mut_ptr(&raw mut LOCAL).add(bin.into()))
        };
        let block_threads = thread::blockDim_x() as usize;
        let own_bins = (thread::threadIdx_x() as usize..BINS).step_by(block_threads);

        own_bins.clone().for_each(|bin| local(bin as u8).store(0, Relaxed));
        thread::sync_threads();
        let threads = thread::gridDim_x() as usize * block_threads;
        for byte in bytes.iter().skip(thread::index_1d().get()).step_by(threads) {
            local(*byte).fetch_add(1, Relaxed);
        }
        thread::sync_threads();
        for bin in own_bins {
            counts[bin].fetch_add(local(bin as u8).load(Relaxed), Relaxed);
        }
    }
}

fn main() -> Result<(), cukiln::Error> {
    let device = Device::from_env()?;
    let bytes: Vec<u8> =
        common::words(1, 50_001).into_iter().map(|word| (word & word >> 8) as u8).collect();
    let mut counts = device.zeros::<u32>(BINS)?;
    kernels::load(&device)?.histogram(
        LaunchConfig::linear(10, 96),
        &device.upload(&bytes)?,
        &mut counts,
    )?;

    let mut expected = [0; BINS];
    bytes.iter().for_each(|byte| expected[usize::from(*byte)] += 1);
    assert_eq!(counts.to_vec()?, expected);
    println!("{} bytes counted on {device}", bytes.len());
    Ok(())
}
