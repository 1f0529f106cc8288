//! An inclusive prefix sum in three launches, with a kernel that is generic over its block size.
#![forbid(unsafe_code)]

mod common;

use cukiln::prelude::*;
use cukiln::thread::BlockIndex;

#[cuda_module]
pub(crate) mod kernels {
    use super::*;

    /// Scans each block's part in place, and gives each part's total.
    #[kernel]
    #[launch_bounds(THREADS)]
    pub fn scan_blocks<const THREADS: u32>(
        mut data: DisjointSlice<u32>,
        mut totals: DisjointSlice<u32, BlockIndex>,
    ) {
        assert_eq!(block::size(), THREADS);
        let element = data.get_mut(thread::index_1d());
        let sums = block::scan(element.as_deref().copied().unwrap_or(0), u32::wrapping_add);
        if let Some(element) = element {
            *element = sums.inclusive;
        }
        if let Some(total) = thread::block_index_1d().and_then(|index| totals.get_mut(index)) {
            *total = sums.total;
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
