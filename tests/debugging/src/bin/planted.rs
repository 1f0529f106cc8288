//! The program of docs/debugging.md. `row_sums` has a slow line. With any argument, `smooth` runs into its bug.

use cukiln::prelude::*;

const SIDE: usize = 4096;

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn smooth(input: &[f32], mut output: DisjointSlice<f32>) {
        let index = thread::index_1d();
        let own = index.get();
        let Some(mean) = output.get_mut(index) else { return };
        let (left, right) = (own.saturating_sub(1), (own + 1).min(input.len()));
        *mean = (input[left] + input[own] + input[right]) / 3.0;
    }

    #[kernel]
    pub fn row_sums(image: &[f32], weights: &[f32], mut sums: DisjointSlice<f32>) {
        let index = thread::index_1d();
        let row = index.get();
        let Some(sum) = sums.get_mut(index) else { return };
        let mut total = 0.0;
        for (column, weight) in weights.iter().enumerate() {
            let pixel = image[row * weights.len() + column];
            total += weight * pixel;
        }
        *sum = total;
    }
}

fn main() -> Result<(), cukiln::Error> {
    let device = Device::from_env()?;
    let module = kernels::load(&device)?;
    if std::env::args().len() > 1 {
        let input = device.upload(&Vec::from_iter((0..100u8).map(f32::from)))?;
        return module.smooth(LaunchConfig::linear(2, 64), &input, &mut device.zeros::<f32>(100)?);
    }
    let (image, weights) = (device.upload(&vec![2.0; SIDE * SIDE])?, device.upload(&[0.5; SIDE])?);
    let mut sums = device.zeros::<f32>(SIDE)?;
    module.row_sums(LaunchConfig::linear(SIDE as u32 / 128, 128), &image, &weights, &mut sums)?;
    assert_eq!(sums.to_vec()?, [SIDE as f32; SIDE]);
    Ok(())
}
