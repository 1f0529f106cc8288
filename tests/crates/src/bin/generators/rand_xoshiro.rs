//! Three generators, and the jumps that give each thread a stream.

use crates_test::{Input, Output, case};
use rand::{Rng, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoroshiro128StarStar, Xoshiro256PlusPlus};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(input.u64());
    (0..input.below(4)).for_each(|_| rng.jump());
    out.put([rng.next_u64(), rng.next_u64()]);
    let mut rng = Xoroshiro128StarStar::from_seed(input.array());
    rng.long_jump();
    out.put(rng.next_u32());
    let mut bytes = [0; 50];
    SplitMix64::seed_from_u64(input.u64()).fill_bytes(&mut bytes[..input.below(50)]);
    out.bytes(&bytes);
}

case!(run);
