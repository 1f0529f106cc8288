//! Loose files, linked at run time. A link that loses a kernel is an error, not an empty module.

use std::error::Error;

use cukiln::prelude::*;
use cukiln::{Arg, Module};

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<_> = std::env::args_os().skip(1).collect();
    let [rooted, unrooted] = &paths[..] else { Err("usage: from_files ROOTED.ll UNROOTED.ll")? };
    let device = Device::from_env()?;

    let mut indices = device.zeros::<u32>(4)?;
    let iota = Module::from_files(&device, &[rooted])?.kernel("iota")?;
    // SAFETY: there is one block, and one element for each of its threads.
    unsafe { iota.launch(LaunchConfig::linear(1, 4), [Arg::pointer_mut(&mut indices)]) }?;
    assert_eq!(indices.to_vec()?, [0, 1, 2, 3]);

    let refusal =
        Module::from_files(&device, &[unrooted]).err().ok_or("the lost kernel went unseen")?;
    println!("{refusal}");
    assert!(refusal.to_string().contains("missing: iota"));
    Ok(())
}
