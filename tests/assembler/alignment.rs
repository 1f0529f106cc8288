//! Dynamic shared memory is aligned to 128 bytes, whatever static shared memory comes before it.

use std::hint::black_box;

use cukiln::prelude::*;

fn report_offset(mut offsets: DisjointSlice<usize>) {
    if let Some(offset) = offsets.get_mut(thread::index_1d()) {
        *offset = black_box(DynamicSharedArray::<u8>::get()) as usize % 128;
    }
}

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn alone(offsets: DisjointSlice<usize>) {
        report_offset(offsets);
    }

    #[kernel]
    pub fn after_statics(offsets: DisjointSlice<usize>) {
        static mut COUNT: SharedArray<u64, 1> = SharedArray::UNINIT;
        static mut BYTES: SharedArray<u8, 131> = SharedArray::UNINIT;
        // SAFETY: both point to their statics, and nothing is read.
        unsafe {
            black_box(SharedArray::as_raw_mut_ptr(&raw mut COUNT));
            black_box(SharedArray::as_raw_mut_ptr(&raw mut BYTES));
        }
        report_offset(offsets);
    }
}

fn main() -> Result<(), cukiln::Error> {
    let device = Device::from_env()?;
    let module = kernels::load(&device)?;
    let config = LaunchConfig { shared_mem_bytes: 64, ..LaunchConfig::linear(1, 1) };
    let (mut alone, mut after) = (device.upload(&[1usize])?, device.upload(&[1usize])?);
    module.alone(config, &mut alone)?;
    module.after_statics(config, &mut after)?;
    assert_eq!([alone.to_vec()?, after.to_vec()?], [[0], [0]]);
    Ok(())
}
