//! A program over a kernel library and this module's own cudarc.

use cukiln::prelude::*;

// Compiles only if cukiln was built on this module's cudarc.
const _: fn(cudarc::driver::CudaSlice<u32>) -> cukiln::cudarc::driver::CudaSlice<u32> =
    |slice| slice;

fn main() -> Result<(), cukiln::Error> {
    let faces = rolls::hundred(&Device::from_env()?)?;
    assert_eq!(faces, (0..100).map(dice::roll).collect::<Vec<_>>());
    println!("the dice add up to {}", faces.iter().sum::<u32>());
    Ok(())
}
