//! Streams, seeking, and more bytes than one buffer holds.

use crates_test::{Input, Output, case};
use rand::{Rng, SeedableRng};
use rand_chacha::{ChaCha8Rng, ChaCha20Rng};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let mut rng = ChaCha20Rng::from_seed(input.array());
    rng.set_stream(input.u64());
    rng.set_word_pos(input.u32().into());
    out.put([rng.next_u64(), rng.next_u64()]);
    let mut bytes = [0; 400];
    ChaCha8Rng::seed_from_u64(input.u64()).fill_bytes(&mut bytes[..input.below(400)]);
    out.bytes(&bytes);
}

case!(run);
