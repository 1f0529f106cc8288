//! Lowering fails unless it has the bitcode of each crate here, and of the crate behind each.

use cukiln::prelude::*;

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn steps(mut out: DisjointSlice<u32>, x: u32) {
        if let Some(value) = out.get_mut(thread::index_1d()) {
            let x = opt::step(fastbuild::step(dbg::step(plain::step(x))));
            *value = wrapped::step(custom::step(x));
        }
    }
}

#[test]
fn a_kernel_calls_through_each_alias() -> Result<(), cukiln::Error> {
    let device = Device::from_env()?;
    let mut out = device.zeros::<u32>(1)?;
    kernels::load(&device)?.steps(LaunchConfig::for_num_elems(1), &mut out, 3)?;
    assert_eq!(out.to_vec()?, [(0..6).fold(3, |x: u32, _| (x % 100).pow(2) + 1)]);
    Ok(())
}

#[test]
fn the_aliases_change_the_configuration() {
    assert_eq!([dbg::IS_DEBUG, opt::IS_DEBUG], [true, false]);
}
