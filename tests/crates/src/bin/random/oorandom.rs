//! Both generators: words, ranges and floats.

use crates_test::{Input, Output, case};
use oorandom::{Rand32, Rand64};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let mut small = Rand32::new_inc(input.u64(), input.u64());
    out.put([small.rand_u32(), small.rand_range(0..input.u32() | 1)]);
    out.put(small.rand_float());
    let mut large = Rand64::new(u128::from_le_bytes(input.array()));
    out.put([large.rand_u64(), large.rand_range(0..input.u64() | 1)]);
    out.put(large.rand_float());
}

case!(run);
