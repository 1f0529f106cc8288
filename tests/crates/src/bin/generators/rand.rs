//! `StdRng`, with ranges, floats, shuffles and choices.

use crates_test::{Input, Output, case};
use rand::prelude::*;

fn run(input: &mut Input<'_>, out: &mut Output) {
    let mut rng = StdRng::seed_from_u64(input.u64());
    out.put(rng.random::<u64>());
    out.put(rng.random::<f32>());
    out.put(rng.random_range(0..=input.u32()));
    out.put(rng.random_range(-1.0..3.0f64));
    out.put(rng.random_bool(0.3));
    let mut bytes = [0u8; 300];
    rng.fill(&mut bytes[..input.below(300)]);
    bytes[..40].shuffle(&mut rng);
    out.bytes(&bytes);
    out.put(bytes.choose(&mut rng).copied());
}

case!(run);
