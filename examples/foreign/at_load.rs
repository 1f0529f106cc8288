//! NVVM IR that is embedded as it is, and finalized for whichever GPU the program finds.

use cukiln::prelude::*;
use cukiln::{Arg, Module};

fn main() -> Result<(), cukiln::Error> {
    let device = Device::from_env()?;
    let threads = 64;
    let config = LaunchConfig::linear(1, threads);
    let mut indices = device.zeros::<u32>(threads as usize)?;
    let iota = Module::embedded(&device, "portable")?.kernel("iota")?;
    // SAFETY: there is one block, and one element for each of its threads.
    unsafe { iota.launch(config, [Arg::pointer_mut(&mut indices)]) }?;
    assert_eq!(indices.to_vec()?, (0..threads).collect::<Vec<_>>());
    Ok(())
}
