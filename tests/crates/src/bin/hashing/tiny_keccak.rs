//! Keccak-256, and SHAKE with more output than one block.

use crates_test::{Input, Output, case};
use tiny_keccak::{Hasher, Keccak, Shake, Xof};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let (mut keccak, mut digest) = (Keccak::v256(), [0; 32]);
    keccak.update(input.message(400));
    keccak.update(input.message(100));
    keccak.finalize(&mut digest);
    out.bytes(&digest);
    let (mut shake, mut stream) = (Shake::v128(), [0; 300]);
    shake.update(input.message(400));
    shake.squeeze(&mut stream[..input.below(300)]);
    out.bytes(&stream);
}

case!(run);
