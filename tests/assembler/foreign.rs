//! C++ and IR load on this driver and keep their alignment: as embedded PTX, or, given the paths of
//! `offset.cu`, `older.cu` and `iota.ll`, finalized at load.

use cukiln::prelude::*;
use cukiln::{Arg, Module};

fn main() -> Result<(), cukiln::Error> {
    let device = Device::from_env()?;
    let paths: Vec<_> = std::env::args_os().skip(1).collect();
    let embedded = |name| Module::embedded(&device, name);
    let from_files = |paths: &[_]| Module::from_files(&device, paths);
    let modules = match &paths[..] {
        [cuda, older, ir] => [
            (from_files(&[cuda])?, &["offset"][..]),
            (from_files(&[older])?, &["offset"]),
            (from_files(&[older, ir])?, &["iota", "offset"]),
        ],
        _ => [
            (embedded("of_cuda")?, &["offset"][..]),
            (embedded("of_ir")?, &["iota"]),
            (embedded("joined")?, &["iota", "offset"]),
        ],
    };
    let config = LaunchConfig { shared_mem_bytes: 64, ..LaunchConfig::linear(1, 1) };
    for (index, (module, kernels)) in modules.iter().enumerate() {
        for name in *kernels {
            let mut out = device.upload(&[1u32])?;
            // SAFETY: the one thread stores one number.
            unsafe { module.kernel(name)?.launch(config, [Arg::pointer_mut(&mut out)]) }?;
            assert_eq!(out.to_vec()?, [0], "{name} of module {index}");
        }
    }
    Ok(())
}
