//! Kernels of each kind whose bytes a host-only edit could disturb.

use cukiln::prelude::*;

#[cuda_module]
mod device_code {
    use super::*;

    #[kernel]
    pub fn increment(mut values: DisjointSlice<u32>) {
        if let Some(value) = values.get_mut(thread::index_1d()) {
            *value += 1;
        }
    }

    /// Its bounds checks hold their line numbers.
    #[kernel]
    pub fn axpy(a: f32, x: &[f32], mut y: DisjointSlice<f32>) {
        let index = thread::index_1d();
        let i = index.get();
        *y.get_mut(index).unwrap() += a * x[i];
    }

    /// Its closure is numbered among the host's.
    #[kernel]
    pub fn apply<F: Fn(u32) -> u32 + Copy + Send + Sync + 'static>(
        f: F,
        mut values: DisjointSlice<u32>,
    ) {
        if let Some(value) = values.get_mut(thread::index_1d()) {
            *value = f(*value);
        }
    }
}

/// Launches each kernel once.
pub fn launch_all() -> Result<(), cukiln::Error> {
    let device = Device::from_env()?;
    let module = device_code::load(&device)?;
    let config = LaunchConfig::for_num_elems(256);
    let mut integers = device.zeros::<u32>(256)?;
    module.increment(config, &mut integers)?;
    module.apply(config, |x| x * 3, &mut integers)?;
    module.axpy(config, 2.0, &device.zeros::<f32>(256)?, &mut device.zeros::<f32>(256)?)
}
