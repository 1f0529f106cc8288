//! Functions of libdevice that Rust's std lacks, in a program that uses no other maths.

use cukiln::Error;
use cukiln::prelude::*;

#[device]
unsafe extern "C" {
    fn __nv_erff(x: f32) -> f32;
    fn __nv_frexp(x: f64, exponent: *mut i32) -> f64;
}

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn call(x: f32, mut output: DisjointSlice<[f64; 3]>) {
        let Some(out) = output.get_mut(thread::index_1d()) else { return };
        if arch::is_gpu() {
            let mut exponent = 0;
            // SAFETY: these are libdevice's signatures, and `exponent` is writable.
            let (erf, fraction) =
                unsafe { (__nv_erff(x), __nv_frexp(f64::from(x) * 24.0, &raw mut exponent)) };
            *out = [erf.into(), fraction, exponent.into()];
        }
    }
}

fn main() -> Result<(), Error> {
    let device = Device::from_env()?;
    let mut output = device.zeros(1)?;
    kernels::load(&device)?.call(LaunchConfig::linear(1, 1), 1.0, &mut output)?;
    let [erf, fraction, exponent] = output.to_vec()?[0];
    if device.is_gpu() {
        assert!((erf - 0.842_700_792_9).abs() < 2e-7, "{erf}");
        assert_eq!([fraction, exponent], [0.75, 5.0]);
    } else {
        // The CPU executor has no libdevice, so it must not take that branch.
        assert_eq!([erf, fraction, exponent], [0.0; 3]);
    }
    Ok(())
}
