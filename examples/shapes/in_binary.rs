//! Type, const and closure generics from a library, instantiated only in the binary.

use cukiln::prelude::*;

fn main() -> Result<(), cukiln::Error> {
    let device = Device::from_env()?;
    let module = generic::kernels::load(&device)?;
    let config = LaunchConfig::for_num_elems(3);

    // Two closures in one function, with the same captures, are two instances.
    let k = 10.0;
    let (input, mut output) = (device.upload(&[1.0f32, 2.0, 3.0])?, device.zeros::<f32>(3)?);
    module.map::<f32, _>(config, move |x| x * k, &input, &mut output)?;
    assert_eq!(output.to_vec()?, [10.0, 20.0, 30.0]);
    module.map::<f32, _>(config, move |x| x + k, &input, &mut output)?;
    assert_eq!(output.to_vec()?, [11.0, 12.0, 13.0]);

    let (mut sevens, mut shifted) = (device.zeros::<u32>(3)?, device.zeros::<u32>(3)?);
    module.fill::<7>(config, &mut sevens)?;
    module.map::<u32, _>(config, |x| x << 1, &sevens, &mut shifted)?;
    assert_eq!(shifted.to_vec()?, [14; 3]);
    Ok(())
}
