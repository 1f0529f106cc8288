//! The `half` crate's conversions give the host's bits, at and around each kind of rounding tie.

use cukiln::Error;
use cukiln::half::slice::HalfFloatSliceExt;
use cukiln::half::{bf16, f16};
use cukiln::prelude::*;

fn convert(x: f64) -> [u64; 10] {
    let (mut halves, mut wide) = ([f16::ZERO; 2], [0.0; 2]);
    halves.convert_from_f64_slice(&[-x, x]);
    halves.convert_to_f64_slice(&mut wide);
    [
        f16::from_f64(x).to_bits().into(),
        f16::from_f64_const(x).to_bits().into(),
        f16::from_f32(x as f32).to_bits().into(),
        bf16::from_f64(x).to_bits().into(),
        bf16::from_f32(x as f32).to_bits().into(),
        halves[0].to_bits().into(),
        halves[1].to_bits().into(),
        halves[1].to_f32().to_bits().into(),
        halves[1].to_f64().to_bits(),
        wide[0].to_bits(),
    ]
}

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn convert_all(input: &[f64], mut output: DisjointSlice<[u64; 10]>) {
        let index = thread::index_1d();
        let i = index.get();
        if let Some(out) = output.get_mut(index) {
            *out = convert(input[i]);
        }
    }
}

fn main() -> Result<(), Error> {
    let value = |bits: u16| f16::from_bits(bits).to_f64();
    let ties = (0..0x7bff).step_by(61).map(|bits| (value(bits) + value(bits + 1)) / 2.0);
    // The small steps vanish in an `f32`, through which the host's `f16::from_f64` goes.
    let near = |tie: f64| {
        [0, 1, -1, 1 << 27, -1 << 27, 1 << 30, -1 << 30]
            .map(|step| f64::from_bits(tie.to_bits().wrapping_add_signed(step)))
    };
    let edges = [0.0, f64::MIN_POSITIVE, f64::MAX, f64::INFINITY];
    let input: Vec<_> = ties.chain([65520.0]).flat_map(near).chain(edges).collect();

    let device = Device::from_env()?;
    let (uploaded, mut output) = (device.upload(&input)?, device.zeros(input.len())?);
    let config = LaunchConfig::for_num_elems(input.len());
    kernels::load(&device)?.convert_all(config, &uploaded, &mut output)?;
    for (x, found) in input.into_iter().zip(output.to_vec()?) {
        assert_eq!(found, convert(x), "{x:e}");
    }
    Ok(())
}
