//! Every function of SSE and SSE2, add-with-carry and short `asm!` give what the host's own
//! instructions give, on edge values and on seeded random ones.

#[macro_use]
#[path = "x86/comparison.rs"]
mod comparison;

#[path = "x86/assembly.rs"]
mod assembly;
#[path = "x86/floats.rs"]
mod floats;
#[path = "x86/inputs.rs"]
mod inputs;
#[path = "x86/integers.rs"]
mod integers;
#[path = "x86/memory.rs"]
mod memory;

use cukiln::{Device, Error};

fn main() -> Result<(), Error> {
    let mut comparison = comparison::Comparison::new(Device::from_env()?, inputs::pairs())?;
    floats::check(&mut comparison)?;
    integers::check(&mut comparison)?;
    memory::check(&mut comparison)?;
    assembly::check(&mut comparison)?;
    comparison.finish();
    Ok(())
}
