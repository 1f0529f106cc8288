//! A seeded generator: ranges, floats, shuffles and forks.

use crates_test::{Input, Output, case};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let mut rng = fastrand::Rng::with_seed(input.u64());
    out.put([rng.u64(..), rng.u64(..=input.u64()), rng.fork().u64(..)]);
    out.put(rng.i128(-5..=input.u64().into()));
    out.put(rng.f32());
    out.put(rng.f64());
    out.put(u32::from(rng.alphanumeric()));
    let mut bytes = [0; 40];
    rng.fill(&mut bytes[..input.below(40)]);
    rng.shuffle(&mut bytes);
    out.bytes(&bytes);
    out.put(rng.choice(bytes));
}

case!(run);
