//! Scrambled Sobol points, one and four dimensions at a time.

use crates_test::{Input, Output, case};
use sobol_burley::{NUM_DIMENSION_SETS_4D, NUM_DIMENSIONS, sample, sample_4d};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let seed = input.u32();
    for _ in 0..4 {
        let index = input.below(1 << 16) as u32;
        out.put(sample(index, input.u32() % NUM_DIMENSIONS, seed));
        out.put(sample_4d(index, input.u32() % NUM_DIMENSION_SETS_4D, seed));
    }
}

case!(run);
