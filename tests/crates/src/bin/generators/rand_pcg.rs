//! Generators with 64 and 128 bits of state, and their jumps.

use crates_test::{Input, Output, case};
use rand::{Rng, SeedableRng};
use rand_pcg::{Pcg32, Pcg64, Pcg64Mcg};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let mut small = Pcg32::new(input.u64(), input.u64());
    small.advance(input.u64());
    out.put([small.next_u32(), small.next_u32()]);
    let mut large = Pcg64::from_seed(input.array());
    large.advance(input.u64().into());
    out.put([large.next_u64(), large.next_u64()]);
    let mut bytes = [0; 50];
    Pcg64Mcg::seed_from_u64(input.u64()).fill_bytes(&mut bytes[..input.below(50)]);
    out.bytes(&bytes);
}

case!(run);
