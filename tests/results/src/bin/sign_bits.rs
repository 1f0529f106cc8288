//! `-x`, `abs` and `copysign` change only the sign bit, of a NaN too, and casts give Rust's values.

use cukiln::Error;
use cukiln::prelude::*;

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn apply<T: Copy, R: Copy, F: Fn(T, T) -> R + Copy>(
        function: F,
        pairs: &[(T, T)],
        mut output: DisjointSlice<R>,
    ) {
        let index = thread::index_1d();
        let i = index.get();
        if let Some(out) = output.get_mut(index) {
            *out = function(pairs[i].0, pairs[i].1);
        }
    }
}

macro_rules! check {
    ($device:ident, $float:ident, $bits:ident) => {{
        let (sign, nan, infinity) =
            (1 << ($bits::BITS - 1), $float::NAN.to_bits(), $float::INFINITY.to_bits());
        let magnitudes = [
            0,
            1,
            $float::to_bits(2.5),
            $float::MAX.to_bits(),
            infinity,
            infinity | 1,
            nan,
            nan | 0x1234,
        ];
        let values = magnitudes.map(|bits| [bits, bits | sign].map($float::from_bits)).concat();
        let pairs: Vec<_> = values.iter().flat_map(|x| values.iter().map(|y| (*x, *y))).collect();
        let (module, input) = (kernels::load(&$device)?, $device.upload(&pairs)?);
        let config = LaunchConfig::for_num_elems(pairs.len());
        // Each result is stored as a float, and is only then read as bits.
        macro_rules! compare {
            ($function:expr) => {
                let (function, mut output) = ($function, $device.zeros::<$float>(pairs.len())?);
                module.apply(config, function, &input, &mut output)?;
                for (&(x, y), found) in pairs.iter().zip(output.to_vec()?) {
                    let [x, y, found, wanted] = [x, y, found, function(x, y)].map($float::to_bits);
                    assert_eq!(found, wanted, "{} of {x:#x} and {y:#x}", stringify!($function));
                }
            };
        }
        compare!(|x: $float, _| -x);
        compare!(|x: $float, _| x.abs());
        compare!(|x: $float, _| -x.abs());
        compare!(|x: $float, y| x.copysign(y));
        compare!(|x: $float, _| x.copysign(-1.0));
        compare!(|x: $float, _| $float::copysign(3.0, -x) + 1.0);
        compare!(|x: $float, y: $float| if y < 1.0 { -x } else { x.abs() });
        compare!(move |x: $float, _| $float::from_bits(x.to_bits() ^ sign));
        compare!(|x: $float, _| $float::from_bits(x.to_bits() ^ (1 << ($bits::BITS - 1))));
        compare!(|x: $float, _| $float::from_bits(x.to_bits() & ($bits::MAX >> 1)));
        compare!(|x: $float, y| $float::from((-x).total_cmp(&y) as i8));
        compare!(|x: $float, y: $float| $float::from(x as i8) + $float::from(y as u16));
        compare!(|x: $float, y: $float| (x as i32 as i64 ^ y as i64) as $float);
        compare!(|x: $float, y: $float| (x as u64 as u128 ^ y as u128) as $float);
    }};
}

fn main() -> Result<(), Error> {
    let device = Device::from_env()?;
    check!(device, f32, u32);
    check!(device, f64, u64);
    Ok(())
}
