//! Ordinary Rust in a kernel: maths, enums, a sort, tables, trait objects, parsing, formatting and
//! crates that know nothing of GPUs. The host calls the same functions to check the results.

mod common;

use std::fmt::Write;

use arrayvec::{ArrayString, ArrayVec};
use cukiln::prelude::*;

#[derive(Clone, Copy)]
enum Curve {
    Wave { frequency: f32 },
    Power(f32),
    Angle(f64),
    Wrapped(f32),
    Saturating,
}

impl Curve {
    fn at(self, x: f32) -> f32 {
        match self {
            Self::Wave { frequency } => (x * frequency).sin() + x.cos() * x.exp(),
            Self::Power(exponent) => (x.abs() + 1.0).powf(exponent) + x.powi(-3).clamp(-9.0, 9.0),
            Self::Angle(y) => (y.atan2(x.into()) + y.ln() + y.cbrt()) as f32,
            Self::Wrapped(period) => (x * 1e9) % period,
            Self::Saturating => x.tanh() + x.hypot(2.0) + (x * 10.0).round(),
        }
    }
}

trait Mixer {
    fn mix(&self, word: u32) -> u32;
}

struct Rotate(u32);
struct Lookup;

static PRIMES: [u32; 8] = [2, 3, 5, 7, 11, 13, 17, 19];
const NUMBERS: [&str; 4] = ["42", "-7", "1000003", "not a number"];

impl Mixer for Rotate {
    fn mix(&self, word: u32) -> u32 {
        word.rotate_left(self.0)
    }
}

impl Mixer for Lookup {
    fn mix(&self, word: u32) -> u32 {
        word.wrapping_mul(PRIMES[word as usize % PRIMES.len()])
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Summary {
    median: u32,
    mixed: u32,
    parsed: Option<i64>,
    quotient: u128,
    text: [u8; 16],
    is_greeting: bool,
}

fn summarise(seed: u32) -> Summary {
    let mut random = fastrand::Rng::with_seed(seed.into());
    let mut samples: ArrayVec<u32, 41> =
        std::iter::repeat_with(|| random.u32(..)).take(41).collect();
    samples.sort_unstable();
    let mixer: &dyn Mixer = if seed.is_multiple_of(2) { &Rotate(seed % 32) } else { &Lookup };
    let mut text = ArrayString::<16>::new();
    write!(text, "{:>4}/{:x}", seed % 1000, seed >> 16).expect("it fits");
    let mut summary = Summary {
        median: samples[samples.len() / 2],
        mixed: samples.iter().map(|sample| mixer.mix(*sample)).fold(0, |a, b| a ^ b),
        parsed: NUMBERS[seed as usize % NUMBERS.len()].parse().ok(),
        quotient: random.u128(..) / u128::from(seed | 1),
        is_greeting: NUMBERS[seed as usize % 3] == NUMBERS[seed as usize % 4],
        ..Summary::default()
    };
    summary.text[..text.len()].copy_from_slice(text.as_bytes());
    summary
}

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn evaluate(curves: &[Curve], xs: &[f32], mut ys: DisjointSlice<f32>) {
        let index = thread::index_1d();
        let i = index.get();
        if let Some(y) = ys.get_mut(index) {
            *y = curves[i % curves.len()].at(xs[i]);
        }
    }

    #[kernel]
    pub fn summaries(seeds: &[u32], mut out: DisjointSlice<Summary>) {
        let index = thread::index_1d();
        let i = index.get();
        if let Some(summary) = out.get_mut(index) {
            *summary = summarise(seeds[i]);
        }
    }
}

fn main() -> Result<(), cukiln::Error> {
    const LEN: usize = 1000;
    let device = Device::from_env()?;
    let module = kernels::load(&device)?;
    let config = LaunchConfig::for_num_elems(LEN);

    let curves = [
        Curve::Wave { frequency: 40.0 },
        Curve::Power(2.5),
        Curve::Angle(0.75),
        Curve::Wrapped(0.3),
        Curve::Saturating,
    ];
    let xs = common::floats(1, LEN);
    let mut ys = device.zeros::<f32>(LEN)?;
    module.evaluate(config, &device.upload(&curves)?, &device.upload(&xs)?, &mut ys)?;
    let expected: Vec<_> =
        xs.iter().zip(curves.iter().cycle()).map(|(x, curve)| curve.at(*x).into()).collect();
    common::assert_close(&ys.to_vec()?, &expected, 2e-6);

    let seeds = common::words(2, LEN);
    let mut summaries = device.upload(&[Summary::default(); LEN])?;
    module.summaries(config, &device.upload(&seeds)?, &mut summaries)?;
    assert_eq!(summaries.to_vec()?, seeds.into_iter().map(summarise).collect::<Vec<_>>());
    println!("{LEN} curves and summaries agree with the host on {device}");
    Ok(())
}
