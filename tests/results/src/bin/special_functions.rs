//! The special functions give on the device what they give on the host, within the bounds that
//! NVIDIA documents for libdevice.

use std::ops::Range;

use cukiln::Error;
use cukiln::float::*;
use cukiln::prelude::*;

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn apply<T: Copy, F: Fn(T, T) -> T + Copy>(
        function: F,
        pairs: &[[T; 2]],
        mut output: DisjointSlice<T>,
    ) {
        let index = thread::index_1d();
        let i = index.get();
        if let Some(out) = output.get_mut(index) {
            *out = function(pairs[i][0], pairs[i][1]);
        }
    }
}

const EDGES: [f64; 11] =
    [0.0, -0.0, 0.5, -0.5, 1.0, -1.0, 2.0, -2.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];

/// The host's own error in ulp, in `f32` and in `f64`, for a function that is not exact.
const HOST_ERROR: [u32; 2] = [1, 4];

/// What NVIDIA gives for a Bessel function where it gives no bound in ulp.
const BESSEL_ERROR: [f64; 2] = [2.2e-6, 5e-12];

/// Each two edge values, then seeded ones from the range, of which some are scaled towards zero.
fn pairs(range: Range<f64>) -> Vec<[f64; 2]> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut number = || {
        let x = range.start + random.f64() * (range.end - range.start);
        let is_scaled = range.contains(&0.0) && random.u8(..4) == 0;
        if is_scaled { x * 0.5f64.powi(random.i32(0..100)) } else { x }
    };
    let edges = EDGES.into_iter().flat_map(|x| EDGES.map(|y| [x, y]));
    edges.chain(std::iter::repeat_with(|| [number(), number()]).take(2000)).collect()
}

/// Adds the first result that is off by more than the ulp, and by more than the absolute error too.
macro_rules! compare {
    ($device:ident, $failures:ident, $float:ty, $function:expr, $range:expr, $ulp:expr, $absolute:expr) => {
        let pairs: Vec<_> = pairs($range).into_iter().map(|it| it.map(|x| x as $float)).collect();
        let (input, mut output) = ($device.upload(&pairs)?, $device.zeros::<$float>(pairs.len())?);
        let (config, function) = (LaunchConfig::for_num_elems(pairs.len()), $function);
        kernels::load(&$device)?.apply(config, function, &input, &mut output)?;
        $failures.extend(pairs.iter().zip(output.to_vec()?).find_map(|(&[x, y], found)| {
            let wanted: $float = function(x, y);
            let error = f64::from((found - wanted).abs());
            let ulp = f64::from(wanted.abs().next_up() - wanted.abs());
            let is_near = wanted.is_finite() && error <= (f64::from($ulp) * ulp).max($absolute);
            let agrees = found == wanted || found.is_nan() && wanted.is_nan() || is_near;
            let name = stringify!($function);
            (!agrees).then(|| format!("{name} of {x:e} and {y:e} is {found:e}, not {wanted:e}"))
        }));
    };
}

/// A row has the two functions with their arguments, and a range and a bound in ulp for each.
macro_rules! table {
    ($device:ident, $failures:ident, $absolute:expr, |$x:ident, $y:ident| $(
        $single:ident $double:ident $arguments:tt: $narrow:expr, $wide:expr, $ulp:expr;
    )*) => {$(
        let [single, double] = [0, 1].map(|at| if $ulp[at] == 0 { 0 } else { $ulp[at] + HOST_ERROR[at] });
        compare!($device, $failures, f32, |$x: f32, $y: f32| $single $arguments, $narrow, single, $absolute[0]);
        compare!($device, $failures, f64, |$x: f64, $y: f64| $double $arguments, $wide, double, $absolute[1]);
    )*};
}

fn either<T: Default + PartialOrd>((first, second): (T, T), sign: T) -> T {
    if sign < T::default() { first } else { second }
}

fn main() -> Result<(), Error> {
    let (device, mut failures) = (Device::from_env()?, Vec::new());
    table! { device, failures, [0.0; 2], |x, _y|
        erf_f32 erf_f64(x): -5.0..5.0, -7.0..7.0, [2, 2];
        erfc_f32 erfc_f64(x): -5.0..11.0, -7.0..28.0, [4, 5];
        erfcx_f32 erfcx_f64(x): -9.0..100.0, -26.0..100.0, [4, 4];
        erfinv_f32 erfinv_f64(x): -1.0..1.0, -1.0..1.0, [2, 5];
        erfcinv_f32 erfcinv_f64(x): 0.0..2.0, 0.0..2.0, [4, 6];
        normcdf_f32 normcdf_f64(x): -14.0..6.0, -38.0..9.0, [5, 5];
        normcdfinv_f32 normcdfinv_f64(x): 0.0..1.0, 0.0..1.0, [5, 8];
        tgamma_f32 tgamma_f64(x): -30.0..35.0, -160.0..171.0, [5, 10];
        // Further down are zeros, near which there is no bound.
        lgamma_f32 lgamma_f64(x): -2.2..50.0, -2.2..50.0, [6, 4];
        sinpi_f32 sinpi_f64(x): -100.0..100.0, -100.0..100.0, [1, 2];
        cospi_f32 cospi_f64(x): -100.0..100.0, -100.0..100.0, [1, 2];
        exp10_f32 exp10_f64(x): -46.0..38.0, -325.0..308.0, [2, 1];
        rsqrt_f32 rsqrt_f64(x): 0.0..1e10, 0.0..1e10, [2, 1];
        rcbrt_f32 rcbrt_f64(x): -1e10..1e10, -1e10..1e10, [1, 1];
        cyl_bessel_i0_f32 cyl_bessel_i0_f64(x): -85.0..85.0, -700.0..700.0, [6, 6];
        cyl_bessel_i1_f32 cyl_bessel_i1_f64(x): -85.0..85.0, -700.0..700.0, [6, 6];
        logb_f32 logb_f64(x): -1e-20..1e-20, -1e-290..1e-290, [0, 0];
    }
    table! { device, failures, [0.0; 2], |x, y|
        rhypot_f32 rhypot_f64(x, y): -1e30..1e30, -1e300..1e300, [2, 1];
        ldexp_f32 ldexp_f64(x, y as i32): -140.0..140.0, -1060.0..1060.0, [0, 0];
        remainder_f32 remainder_f64(x, y): -100.0..100.0, -100.0..100.0, [0, 0];
        fdim_f32 fdim_f64(x, y): -100.0..100.0, -100.0..100.0, [0, 0];
    }
    table! { device, failures, BESSEL_ERROR, |x, _y|
        j0_f32 j0_f64(x): -30.0..30.0, -30.0..30.0, [9, 7];
        j1_f32 j1_f64(x): -30.0..30.0, -30.0..30.0, [9, 7];
        y0_f32 y0_f64(x): 0.0..30.0, 0.0..30.0, [9, 7];
        y1_f32 y1_f64(x): 0.0..30.0, 0.0..30.0, [9, 7];
        jn_f32 jn_f64(128, x): 0.0..300.0, 0.0..300.0, [0, 0];
        jn_f32 jn_f64(3, x): -30.0..30.0, -30.0..30.0, [0, 0];
        jn_f32 jn_f64(-1, x): 0.0..1.0, 0.0..1.0, [0, 0];
        // Below the order, NVIDIA gives a bound for `f32` only. The edge values get it in both.
        yn_f32 yn_f64(3, x): 4.6..30.0, 4.6..30.0, [10, 10];
        yn_f32 yn_f64(-1, x): 0.0..1.0, 0.0..1.0, [0, 0];
    }
    // Codegen joins the two calls of `sin_cos`. Past 1e5, the angle is reduced in another way.
    for end in [10.0, 1e9] {
        compare!(device, failures, f32, |x: f32, y| either(x.sin_cos(), y), -end..end, 3, 0.0);
        compare!(device, failures, f64, |x: f64, y| either(x.sin_cos(), y), -end..end, 3, 0.0);
    }
    let (narrow, wide) = (|| -1e-20..1e-20, || -1e-290..1e-290);
    compare!(device, failures, f32, |x, _| ilogb_f32(x) as f32, narrow(), 0, 0.0);
    compare!(device, failures, f64, |x, _| f64::from(ilogb_f64(x)), wide(), 0, 0.0);
    compare!(device, failures, f32, |x, _| frexp_f32(x).0, narrow(), 0, 0.0);
    compare!(device, failures, f64, |x, _| frexp_f64(x).0, wide(), 0, 0.0);
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}
