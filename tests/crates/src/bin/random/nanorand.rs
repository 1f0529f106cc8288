//! Its three generators, seeded.

use crates_test::{Input, Output, case};
use nanorand::{ChaCha20, Pcg64, Rng, WyRand};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let mut rng = WyRand::new_seed(input.u64());
    out.put([rng.generate::<u64>(), rng.generate_range(1..=1 + u64::from(input.u32()))]);
    out.put(rng.generate::<f32>());
    let mut bytes = input.array::<30>();
    rng.shuffle(&mut bytes);
    out.bytes(&bytes);
    out.put(Pcg64::new_seed(input.u64().into()).generate::<u64>());
    let mut stream = [0; 150];
    let mut cipher = ChaCha20::new_key(input.array(), [0; 8], input.array());
    cipher.fill_bytes(&mut stream[..input.below(150)]);
    out.bytes(&stream);
}

case!(run);
