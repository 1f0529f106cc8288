//! Packed `f16` and `bf16` arithmetic rounds once, and treats NaNs and zeros as PTX says.

use std::cmp::Ordering;

use cukiln::half::{bf16, f16};
use cukiln::prelude::*;
use cukiln::{Error, bf16x2, f16x2};

const OPERATIONS: [&str; 6] = ["fma", "add", "sub", "mul", "min", "max"];
const SIGN: u16 = 0x8000;
const CANONICAL_NAN: u16 = 0x7fff;

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    #[needs_cc(8.0)]
    pub fn all(is_bf16: bool, inputs: &[[u32; 3]], mut output: DisjointSlice<[u32; 6]>) {
        let index = thread::index_1d();
        let i = index.get();
        let Some(out) = output.get_mut(index) else { return };
        let [a, b, c] = inputs[i];
        *out = if is_bf16 {
            use bf16x2::*;
            let (fma, add, sub) = (fma_bf16x2(a, b, c), add_bf16x2(a, b), sub_bf16x2(a, b));
            [fma, add, sub, mul_bf16x2(a, b), min_bf16x2(a, b), max_bf16x2(a, b)]
        } else {
            use f16x2::*;
            let (fma, add, sub) = (fma_f16x2(a, b, c), add_f16x2(a, b), sub_f16x2(a, b));
            [fma, add, sub, mul_f16x2(a, b), min_f16x2(a, b), max_f16x2(a, b)]
        };
    }
}

/// The exact reference, in integers.
struct Format {
    name: &'static str,
    fraction_bits: i32,
    infinity: u16,
    one: u16,
    to_f64: fn(u16) -> f64,
}

impl Format {
    /// The exponent of the least subnormal.
    fn least_exponent(&self) -> i32 {
        1 - i32::from(self.one >> self.fraction_bits) - self.fraction_bits
    }

    /// A finite value as an integer and the power of two that scales it.
    fn decode(&self, bits: u16) -> (i128, i32) {
        let field = i32::from((bits & !SIGN) >> self.fraction_bits);
        let fraction = i128::from(bits) & ((1 << self.fraction_bits) - 1);
        let magnitude = fraction | i128::from(field > 0) << self.fraction_bits;
        let exponent = self.least_exponent() + (field - 1).max(0);
        (if bits & SIGN == 0 { magnitude } else { -magnitude }, exponent)
    }

    /// To nearest, and ties to even.
    fn round(&self, integer: i128, exponent: i32) -> u16 {
        let magnitude = integer.unsigned_abs();
        let top = exponent + magnitude.ilog2() as i32;
        let unit = (top - self.fraction_bits).max(self.least_exponent());
        let units = match (unit - exponent).min(120) {
            shift @ ..=0 => magnitude << -shift,
            shift => {
                let (whole, rest) = (magnitude >> shift, magnitude & ((1 << shift) - 1));
                whole + u128::from(rest + (whole & 1) > 1 << (shift - 1))
            }
        };
        let bits = (((unit - self.least_exponent()) as u128) << self.fraction_bits) + units;
        bits.min(self.infinity.into()) as u16 | if integer < 0 { SIGN } else { 0 }
    }

    fn fma(&self, a: u16, b: u16, c: u16) -> u16 {
        // `f64` is right about NaNs, infinities and exact zeros, as it holds the product exactly.
        let rough = (self.to_f64)(a) * (self.to_f64)(b) + (self.to_f64)(c);
        let sign = if rough.is_sign_negative() { SIGN } else { 0 };
        match rough {
            _ if rough.is_nan() => return CANONICAL_NAN,
            _ if rough.is_infinite() => return sign | self.infinity,
            0.0 => return sign,
            _ => {}
        }
        let [a, b, c] = [a, b, c].map(|bits| self.decode(bits));
        let terms = [(a.0 * b.0, a.1 + b.1), c].into_iter().filter(|term| term.0 != 0);
        // A term this far below the other only breaks a tie, so it may be moved closer.
        let exponent = terms.clone().map(|term| term.1).max().expect("the sum is not zero") - 80;
        self.round(terms.map(|term| term.0 << (term.1 - exponent).max(0)).sum(), exponent)
    }

    fn pick(&self, a: u16, b: u16, wanted: Ordering) -> u16 {
        let rank = |bits: u16| if bits & SIGN == 0 { bits | SIGN } else { !bits };
        match [a, b].map(|bits| bits & !SIGN > self.infinity) {
            [true, true] => CANONICAL_NAN,
            [false, true] => a,
            [false, false] if rank(a).cmp(&rank(b)) == wanted => a,
            _ => b,
        }
    }

    fn expected(&self, [a, b, c]: [u16; 3]) -> [u16; 6] {
        let (add, sub) = (self.fma(a, self.one, b), self.fma(a, self.one, b ^ SIGN));
        let (min, max) = (self.pick(a, b, Ordering::Less), self.pick(a, b, Ordering::Greater));
        [self.fma(a, b, c), add, sub, self.fma(a, b, SIGN), min, max]
    }

    fn inputs(&self, random: &mut fastrand::Rng) -> Vec<[u16; 3]> {
        let edges = [0, 1, 1 << self.fraction_bits, self.one, self.infinity - 1, self.infinity];
        let edges = edges.into_iter().chain([self.infinity + 1, CANONICAL_NAN]);
        let edges: Vec<_> = edges.flat_map(|bits| [bits, bits | SIGN]).collect();
        let count = edges.len();
        let triple = |i: usize| [i, i / count, i / count / count].map(|it| edges[it % count]);
        let mut inputs: Vec<_> = (0..count.pow(3)).map(triple).collect();
        for _ in 0..4096 {
            let [a, b, c] = [(); 3].map(|()| random.u16(..));
            // A product by 1.5 is often a tie, which a small addend breaks.
            let one_and_a_half = self.one | 1 << (self.fraction_bits - 1);
            inputs.extend([[a, b, c], [a, one_and_a_half, c & (SIGN | 0x07ff)]]);
        }
        inputs
    }
}

fn check(device: &Device, format: &Format, inputs: &[[u16; 3]]) -> Result<(), Error> {
    // Each input goes through both halves, beside different neighbours.
    let halves = || inputs.iter().zip(inputs.iter().rev());
    let pack = |low: u16, high: u16| u32::from(low) | u32::from(high) << 16;
    let packed: Vec<[u32; 3]> =
        halves().map(|(low, high)| std::array::from_fn(|i| pack(low[i], high[i]))).collect();
    let mut output = device.zeros(inputs.len())?;
    let (config, name) = (LaunchConfig::for_num_elems(inputs.len()), format.name);
    kernels::load(device)?.all(config, name == "bf16", &device.upload(&packed)?, &mut output)?;
    for ((low, high), got) in halves().zip(output.to_vec()?) {
        let expected = format.expected(*low).into_iter().zip(format.expected(*high));
        for ((operation, got), expected) in OPERATIONS.iter().zip(got).zip(expected) {
            let expected = pack(expected.0, expected.1);
            assert!(
                got == expected,
                "{name} {operation} of {low:04x?} and {high:04x?} gave {got:08x}, not {expected:08x}"
            );
        }
    }
    Ok(())
}

fn main() -> Result<(), Error> {
    let device = Device::from_env()?;
    let half = Format {
        name: "f16",
        fraction_bits: 10,
        infinity: f16::INFINITY.to_bits(),
        one: f16::ONE.to_bits(),
        to_f64: |bits| f16::from_bits(bits).to_f64(),
    };
    let brain = Format {
        name: "bf16",
        fraction_bits: 7,
        infinity: bf16::INFINITY.to_bits(),
        one: bf16::ONE.to_bits(),
        to_f64: |bits| bf16::from_bits(bits).to_f64(),
    };
    let [a, b, c, sum] = [3.0, 683.0, 1.0 / 16384.0, 2050.0].map(|x| f16::from_f32(x).to_bits());
    assert_eq!(half.fma(a, b, c), sum);
    check(&device, &half, &[[a, b, c]])?;

    let mut random = fastrand::Rng::with_seed(1);
    [half, brain].iter().try_for_each(|format| check(&device, format, &format.inputs(&mut random)))
}
