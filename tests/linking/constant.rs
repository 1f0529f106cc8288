//! Built many times over, under names that collide, each time with another `VALUE`.

use cukiln::prelude::*;

const VALUE: u32 = (env!("VALUE").as_bytes()[0] - b'0') as u32;

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn store(mut output: DisjointSlice<u32>) {
        if let Some(out) = output.get_mut(thread::index_1d()) {
            *out = VALUE;
        }
    }
}

/// What this crate's kernel stores.
pub fn value() -> u32 {
    let device = Device::from_env().unwrap();
    let mut output = device.zeros::<u32>(1).unwrap();
    kernels::load(&device).unwrap().store(LaunchConfig::for_num_elems(1), &mut output).unwrap();
    output.to_vec().unwrap()[0]
}
