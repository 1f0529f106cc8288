//! Its vector and string, filled past their capacity.

use std::fmt::Write;

use arrayvec::{ArrayString, ArrayVec};
use crates_test::{Input, Output, case};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let mut values = ArrayVec::<u32, 16>::new();
    for _ in 0..3 + input.below(20) {
        out.put(values.try_push(input.u32()).is_ok());
    }
    out.put(values.swap_remove(1));
    values.insert(1, input.u32());
    values.sort_unstable();
    out.put(values.drain(..2).fold(0, u32::wrapping_add));
    values.retain(|value| *value % 3 != 0);
    out.put(values.as_slice());
    let mut text = ArrayString::<32>::new();
    out.put(write!(text, "{:.3} {}", input.f32(), input.f64()).is_ok());
    out.put(text.as_bytes());
}

case!(run);
