//! Instances in the library and in the binary, one of them in both.

use cukiln::prelude::*;

fn main() -> Result<(), cukiln::Error> {
    let device = Device::from_env()?;
    let module = doubler::kernels::load(&device)?;
    let config = LaunchConfig::for_num_elems(2);

    let mut floats = device.upload(&doubler::double_floats(&[1.5, -4.0])?)?;
    module.double::<f32>(config, &mut floats)?;
    assert_eq!(floats.to_vec()?, [6.0, -16.0]);

    let mut integers = device.upload(&[1u64 << 40, 3])?;
    module.double::<u64>(config, &mut integers)?;
    assert_eq!(integers.to_vec()?, [1 << 41, 6]);
    Ok(())
}
