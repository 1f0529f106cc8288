//! Safe kernels whose threads disagree. Each such launch must fail.
#![forbid(unsafe_code)]

use cukiln::prelude::*;
use cukiln::{Error, ErrorKind};

type Memory<'a> = SharedMemory<'a, [u32; 64]>;

fn mirror(memory: &mut Memory) -> u32 {
    block::phase(memory.fill(|i| i as u32 + 1))[63 - block::rank() as usize]
}

#[cuda_module]
mod kernels {
    use super::*;

    /// The threads from `split` on go another way.
    #[kernel]
    pub fn run<'a, const CASE: u32>(
        split: u32,
        mut output: DisjointSlice<u32>,
        mut one: SharedMemory<'a, [u32; 64]>,
        mut other: SharedMemory<'a, [u32; 64]>,
    ) {
        let value = match (CASE, block::rank() >= split) {
            (0 | 6, true) => return,
            (1, true) => return thread::sync_threads(),
            (2, is_apart) => {
                mirror(&mut other);
                mirror(if is_apart { &mut other } else { &mut one })
            }
            (3, true) => block::broadcast(1, 0),
            (3, false) => block::broadcast(1.0f32, 0) as u32,
            (4, is_apart) => block::broadcast(1, is_apart.into()),
            (5, true) => loop {
                thread::sync_threads();
            },
            (6, false) => warp::reduce(1, |a, b| a + b),
            _ => mirror(&mut one),
        };
        output.iter_mut().for_each(|(_, out)| *out = value);
    }
}

fn check<const CASE: u32>(device: &Device, split: u32) -> Result<(), Error> {
    let (module, config, mut output) =
        (kernels::load(device)?, LaunchConfig::linear(1, 64), device.pinned(0, 64)?);
    module.run::<CASE>(config, 64, &mut output)?;
    assert!(!output.to_vec()?.contains(&0), "with all threads together it must work");
    let error = module.run::<CASE>(config, split, &mut output).expect_err("the threads disagree");
    assert_eq!(error.kind(), ErrorKind::KernelFailed, "{error}");
    println!("{error}");
    Ok(())
}

fn main() -> Result<(), Error> {
    let device = &Device::from_env()?;
    match std::env::args().nth(1).as_deref() {
        Some("returned") => check::<0>(device, 32),
        Some("plain_barrier") => check::<1>(device, 32),
        Some("other_memory") => check::<2>(device, 7),
        Some("other_collective") => check::<3>(device, 32),
        Some("other_source") => check::<4>(device, 63),
        Some("endless_barriers") => check::<5>(device, 32),
        Some("returned_lane") => check::<6>(device, 63),
        other => panic!("there is no case {other:?}"),
    }
}
