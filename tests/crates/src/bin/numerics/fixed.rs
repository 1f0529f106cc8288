//! Fixed-point arithmetic of three widths, conversion and parsing.

use crates_test::{Input, Output, case};
use fixed::types::{I16F16, I32F32, U64F64};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let (a, b) = (I16F16::from_num(input.f32()), I16F16::from_bits(input.u32() as i32 >> 8));
    out.put([a * b, a + b, b.round(), a.abs().sqrt(), b.saturating_mul(b)].map(I16F16::to_bits));
    out.put(b.checked_div(a).map(I16F16::to_bits));
    let c = I32F32::from_num(input.f64());
    out.put(c.lerp(I32F32::from(a), b.into()).to_num::<f64>());
    let (d, e) =
        (U64F64::from_bits(u128::from_le_bytes(input.array())), U64F64::from_num(input.u32()));
    out.put([d.wrapping_mul(d), d.wrapping_div(e), d.sqrt()].map(U64F64::to_bits));

    let mut text = input.array::<9>().map(|byte| b'0' + byte % 10);
    text[1 + input.below(7)] = b'.';
    out.put(str::from_utf8(&text).unwrap().parse().ok().map(I16F16::to_bits));
}

case!(run);
