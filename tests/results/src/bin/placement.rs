//! Kernels that a macro stamps out, that stand in a file of their own, or that are under `cfg_attr`.

#[path = "placement/own_file.rs"]
mod own_file;

use cukiln::Error;
use cukiln::prelude::*;

/// Its methods have the names of those that generated code calls, and must not be chosen for them.
#[allow(dead_code)]
trait Meddles: Sized {
    fn disjoint<T, Space>(&self) {}
    fn slice<T>(self, _: T) {}
}

impl<T> Meddles for T {}

#[cuda_module]
mod kernels {
    use super::*;

    macro_rules! negate {
        ($($name:ident: $type:ty),*) => {$(
            #[kernel]
            pub fn $name(mut data: DisjointSlice<$type>) {
                #[unroll(2)]
                for (_, value) in data.iter_mut() {
                    *value = -*value;
                }
            }
        )*};
    }

    negate!(negate_f32: f32, negate_i32: i32);

    #[cfg_attr(unix, launch_bounds(4), needs_cc(5.0))]
    #[cfg_attr(windows, launch_bounds(64))]
    #[kernel]
    pub fn bounded(mut data: DisjointSlice<i32>) {
        #[cfg_attr(unix, unroll(2))]
        #[cfg_attr(windows, unroll)]
        for (_, value) in data.iter_mut() {
            *value += 1;
        }
    }

    #[cfg_attr(unix, cfg_attr(not(windows), kernel), doc = "A kernel on Unix.")]
    pub fn conditional(mut data: DisjointSlice<i32>) {
        data.iter_mut().for_each(|(_, value)| *value = double(*value));
    }

    #[cfg_attr(windows, kernel)]
    fn double(value: i32) -> i32 {
        2 * value
    }
}

fn main() -> Result<(), Error> {
    let (device, config) = (Device::from_env()?, LaunchConfig::linear(1, 4));
    let (module, in_own_file) = (kernels::load(&device)?, own_file::load(&device)?);
    let (mut floats, mut words) = (device.zeros::<f32>(5)?, device.zeros::<i32>(5)?);
    in_own_file.config(config, 1.5, &mut floats)?;
    in_own_file.config(config, 3, &mut words)?;
    in_own_file.in_a_block(config, &mut words)?;
    module.negate_f32(config, &mut floats)?;
    module.negate_i32(config, &mut words)?;
    module.bounded(config, &mut words)?;
    module.conditional(config, &mut words)?;
    assert_eq!((floats.to_vec()?, words.to_vec()?), (vec![-1.5; 5], vec![-6; 5]));
    assert!(kernels::negate_i32_CUDA_SIGNATURE.entry.contains("9placement7kernels10negate_i32"));

    let wide = LaunchConfig::linear(1, 9);
    assert!(
        module
            .bounded(wide, &mut words)
            .is_err_and(|error| error.to_string().contains("allow 4 threads"))
    );
    assert!(
        in_own_file
            .config(wide, 0, &mut words)
            .is_err_and(|error| error.to_string().contains("allow 8 threads"))
    );
    Ok(())
}
