//! An inclusive prefix sum in three launches, with a kernel that is generic over its block size.

mod common;

use cukiln::prelude::*;
use cukiln::thread::BlockIndex;

#[cuda_module]
mod kernels {
    use super::*;

    /// Scans each block's part in place, and gives each part's total.
    #[kernel]
    #[launch_bounds(THREADS)]
    pub fn scan_blocks<const THREADS: usize>(
        mut data: DisjointSlice<u32>,
        mut totals: DisjointSlice<u32, BlockIndex>,
    ) {
        // SAFETY: each thread writes only its own element, and a barrier lies between that write
        // and another thread's read.
        let mut sums = unsafe { shared_array!(u32, THREADS) };
        assert_eq!(thread::blockDim_x() as usize, THREADS);
        let rank = thread::threadIdx_x() as usize;
        let element = data.get_mut(thread::index_1d());
        sums[rank] = element.as_deref().copied().unwrap_or(0);
        #[unroll]
        for step in 0..THREADS.ilog2() {
            thread::sync_threads();
            let before = rank.checked_sub(1 << step).map_or(0, |other| sums[other]);
            thread::sync_threads();
            sums[rank] = sums[rank].wrapping_add(before);
        }
        thread::sync_threads();
        if let Some(element) = element {
            *element = sums[rank];
        }
        if let Some(total) = thread::block_index_1d().and_then(|index| totals.get_mut(index)) {
            *total = sums[THREADS - 1];
        }
    }

    #[kernel]
    pub fn add_offsets(scanned_totals: &[u32], mut data: DisjointSlice<u32>) {
        let before = (thread::blockIdx_x() as usize).checked_sub(1);
        if let (Some(before), Some(element)) = (before, data.get_mut(thread::index_1d())) {
            *element = element.wrapping_add(scanned_totals[before]);
        }
    }
}

fn main() -> Result<(), cukiln::Error> {
    let device = Device::from_env()?;
    let module = kernels::load(&device)?;
    let values = common::words(1, 5000);
    let config = LaunchConfig::for_num_elems(values.len());
    let mut data = device.upload(&values)?;
    let mut totals = device.zeros::<u32>(config.grid_dim.0 as usize)?;
    module.scan_blocks::<256>(config, &mut data, &mut totals)?;
    module.scan_blocks::<32>(LaunchConfig::linear(1, 32), &mut totals, &mut device.zeros(1)?)?;
    module.add_offsets(config, &totals, &mut data)?;

    let expected = values.iter().scan(0u32, |sum, value| {
        *sum = sum.wrapping_add(*value);
        Some(*sum)
    });
    assert_eq!(data.to_vec()?, expected.collect::<Vec<_>>());
    println!("{} values scanned on {device}", values.len());
    Ok(())
}
