//! A Rust kernel that calls CUDA C++, and a C++ kernel launched from Rust by name.

use cukiln::prelude::*;
use cukiln::{Arg, Module};

#[device]
unsafe extern "C" {
    safe fn smoothstep(t: f32) -> f32;
}

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn ease_out(mut values: DisjointSlice<f32>) {
        if let Some(value) = values.get_mut(thread::index_1d()) {
            *value = 1.0 - smoothstep(*value);
        }
    }
}

fn main() -> Result<(), cukiln::Error> {
    let device = Device::from_env()?;
    let config = LaunchConfig::for_num_elems(4);
    let times = [0.0f32, 0.25, 0.5, 1.0];

    let mut values = device.upload(&times)?;
    kernels::load(&device)?.ease_out(config, &mut values)?;
    assert_eq!(values.to_vec()?, [1.0, 0.84375, 0.5, 0.0]);

    let mut values = device.upload(&times)?;
    let ease = Module::embedded(&device, "prebuilt")?.kernel("ease")?;
    // SAFETY: the kernel stays within the `count` floats that it is given.
    unsafe { ease.launch(config, [Arg::pointer_mut(&mut values), Arg::value(&4u32)]) }?;
    assert_eq!(values.to_vec()?, [0.0, 0.15625, 0.5, 1.0]);
    Ok(())
}
