//! SHA-3 and Keccak, at once and in pieces.

use crates_test::{Input, Output, case};
use sha3::{Digest, Keccak256, Sha3_256, Sha3_512};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let (first, second) = (input.message(400), input.message(200));
    out.bytes(&Sha3_256::digest(first));
    out.bytes(&Keccak256::digest(second));
    out.bytes(&Sha3_512::new().chain_update(first).chain_update(second).finalize());
}

case!(run);
