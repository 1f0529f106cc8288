//! One side of a diamond. It has no module, so nothing in it refers to its own anchor.

use cukiln::prelude::*;

const VALUE: u32 = (env!("VALUE").as_bytes()[0] - b'0') as u32;

/// `VALUE`, from this crate's instance of a kernel, plus 14 from a kernel of the shared library.
pub fn value() -> u32 {
    let device = Device::from_env().unwrap();
    let mut output = device.zeros::<u32>(1).unwrap();
    let module = generic::kernels::load(&device).unwrap();
    module.fill::<VALUE>(LaunchConfig::for_num_elems(1), &mut output).unwrap();
    output.to_vec().unwrap()[0] + concrete::sum_of_squares(4).unwrap()
}
