//! A plain `rust_binary` that launches a library's concrete kernel.

use cukiln::prelude::*;

fn main() -> Result<(), cukiln::Error> {
    let device = Device::from_env()?;
    let mut squares = device.zeros::<u32>(4)?;
    concrete::kernels::load(&device)?.squares(LaunchConfig::for_num_elems(4), &mut squares)?;
    assert_eq!(squares.to_vec()?, [0, 1, 4, 9]);
    Ok(())
}
