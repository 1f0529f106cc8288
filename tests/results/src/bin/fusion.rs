//! A crate that knows nothing of cukiln gets the host's roundings, beside code that fuses.

use cukiln::Error;
use cukiln::prelude::*;

fn residue<T: Copy + std::ops::Mul<Output = T> + std::ops::Sub<Output = T>>(
    [a, b, c]: [T; 3],
) -> T {
    a * b - c
}

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn errors(terms: &[[f64; 3]], mut output: DisjointSlice<[f64; 3]>) {
        let index = thread::index_1d();
        let i = index.get();
        if let Some(out) = output.get_mut(index) {
            let [a, b, c] = terms[i];
            // Another product than those of `exact`, so that LLVM does not share one with them.
            let own = residue([a, b + b, c + c]);
            *out = [exact::product_error(a, b), exact::dot([a, -1.0], [b, c]), own];
        }
    }
}

fn main() -> Result<(), Error> {
    let mut random = fastrand::Rng::with_seed(1);
    let pairs = std::iter::repeat_with(|| [1.0 + random.f64(), 1.0 + random.f64()]);
    let terms: Vec<_> = pairs.map(|[a, b]| [a, b, a * b]).take(256).collect();
    let device = Device::from_env()?;
    let (input, mut output) = (device.upload(&terms)?, device.zeros(terms.len())?);
    kernels::load(&device)?.errors(LaunchConfig::for_num_elems(256), &input, &mut output)?;
    for ([a, b, product], found) in terms.into_iter().zip(output.to_vec()?) {
        let error = a.mul_add(b, -product);
        let own = if device.is_gpu() { 2.0 * error } else { 0.0 };
        assert_eq!(found, [error, 0.0, own], "{a} * {b}");
    }
    Ok(())
}
