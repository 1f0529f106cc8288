//! Decimal arithmetic, rounding, conversion and parsing.

use crates_test::{Input, Output, heap_case};
use rust_decimal::prelude::*;

fn run(input: &mut Input<'_>, out: &mut Output) {
    let mut number = || Decimal::new(input.u64() as i64 >> 20, input.below(12) as u32);
    let (a, b) = (number(), number());
    out.put([a + b, a - b, a * b, a / b, a % b, a.round_dp(2).normalize()].map(|x| x.serialize()));
    out.put([a < b, a == b]);
    out.put(a.to_i64());
    out.put(Decimal::from_f64(input.f64()).map(|value| value.serialize()));

    let mut text = input.array::<24>().map(|byte| b'0' + byte % 10);
    text[input.below(24)] = b'.';
    out.put(Decimal::from_str(str::from_utf8(&text).unwrap()).ok().map(|value| value.serialize()));
    // This one calls `powi`.
    out.close_f64([b.to_f64().unwrap()]);
}

heap_case!(run);
