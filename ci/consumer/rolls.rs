//! A kernel library.

use cukiln::prelude::*;

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn roll(mut faces: DisjointSlice<u32>) {
        let index = thread::index_1d();
        let seed = index.get() as u64;
        if let Some(face) = faces.get_mut(index) {
            *face = dice::roll(seed);
        }
    }
}

/// Rolls a hundred dice on `device`.
pub fn hundred(device: &Device) -> Result<Vec<u32>, cukiln::Error> {
    let mut faces = device.zeros::<u32>(100)?;
    kernels::load(device)?.roll(LaunchConfig::for_num_elems(100), &mut faces)?;
    faces.to_vec()
}

#[test]
fn the_device_rolls_as_the_host_does() -> Result<(), cukiln::Error> {
    assert_eq!(hundred(&Device::from_env()?)?, (0..100).map(dice::roll).collect::<Vec<_>>());
    Ok(())
}
