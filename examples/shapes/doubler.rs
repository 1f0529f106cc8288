//! A library whose only kernel is generic, and which instantiates it itself.

use std::ops::Add;

use cukiln::prelude::*;

#[cuda_module]
pub mod kernels {
    //! Other crates may add instances.

    use super::*;

    /// Adds each element to itself.
    #[kernel]
    pub fn double<T: Add<Output = T> + Copy + Send + Sync + 'static>(mut values: DisjointSlice<T>) {
        if let Some(value) = values.get_mut(thread::index_1d()) {
            *value = *value + *value;
        }
    }
}

/// Doubles floats on the device that the environment names.
pub fn double_floats(values: &[f32]) -> Result<Vec<f32>, cukiln::Error> {
    let device = Device::from_env()?;
    let mut buffer = device.upload(values)?;
    let config = LaunchConfig::for_num_elems(values.len());
    kernels::load(&device)?.double::<f32>(config, &mut buffer)?;
    buffer.to_vec()
}
