//! Launches a library's kernels, and instantiates its generic one.

use cukiln::prelude::*;

#[test]
fn kernels_run_beside_a_generated_crate() -> Result<(), cukiln::Error> {
    let device = Device::from_env()?;
    let (kernels, one) = (service::kernels::load(&device)?, LaunchConfig::for_num_elems(1));
    let mut out = device.zeros::<u32>(1)?;
    kernels.sum_doubles(one, &mut out, 5)?;
    assert_eq!((out.to_vec()?, service::encoded_total(5)), (vec![20], 10));
    kernels.fill(one, &mut out, |x| (0..x).map(maths::double).sum(), 4)?;
    assert_eq!(out.to_vec()?, [12]);
    Ok(())
}
