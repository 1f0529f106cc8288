//! BLAKE2b and BLAKE2s, at once and in pieces.

use blake2::{Blake2b512, Blake2s256, Digest};
use crates_test::{Input, Output, case};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let (first, second) = (input.message(400), input.message(200));
    out.bytes(&Blake2b512::digest(first));
    out.bytes(&Blake2s256::new().chain_update(first).chain_update(second).finalize());
}

case!(run);
