//! Adds two vectors: the smallest whole program.

use cukiln::prelude::*;

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn vecadd(a: &[f32], b: &[f32], mut c: DisjointSlice<f32>) {
        let index = thread::index_1d();
        let i = index.get();
        if let Some(out) = c.get_mut(index) {
            *out = a[i] + b[i];
        }
    }
}

fn main() -> Result<(), cukiln::Error> {
    let device = Device::from_env()?;
    let a = device.upload(&[1.0f32, 2.0])?;
    let b = device.upload(&[3.0f32, 4.0])?;
    let mut c = device.zeros::<f32>(2)?;
    kernels::load(&device)?.vecadd(LaunchConfig::for_num_elems(2), &a, &b, &mut c)?;
    assert_eq!(c.to_vec()?, [4.0, 6.0]);
    println!("[1, 2] + [3, 4] = {:?} on {device}", c.to_vec()?);
    Ok(())
}
