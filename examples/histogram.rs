//! Counts bytes with block-scoped atomics in shared memory, then adds each block's counts up.
#![forbid(unsafe_code)]

mod common;

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use cukiln::atomic::BlockAtomicU32;
use cukiln::prelude::*;

const BINS: usize = 256;

#[cuda_module]
pub(crate) mod kernels {
    use super::*;

    #[kernel]
    pub fn histogram(
        bytes: &[u8],
        counts: &[AtomicU32],
        mut local: SharedMemory<[BlockAtomicU32; BINS]>,
    ) {
        let mut local = block::phase(local.fill(|_| BlockAtomicU32::new(0)));
        let threads = thread::gridDim_x() as usize * thread::blockDim_x() as usize;
        for byte in bytes.iter().skip(thread::index_1d().get()).step_by(threads) {
            local[usize::from(*byte)].fetch_add(1, Relaxed);
        }
        block::phase(local.update(|bin, count| {
            counts[bin].fetch_add(count.load(Relaxed), Relaxed);
        }));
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
