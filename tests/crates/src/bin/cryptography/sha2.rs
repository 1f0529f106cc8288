//! SHA-256 and SHA-512, at once and in pieces.

use crates_test::{Input, Output, case};
use sha2::{Digest, Sha256, Sha512};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let (first, second) = (input.message(400), input.message(200));
    out.bytes(&Sha256::digest(first));
    out.bytes(&Sha512::digest(first));
    out.bytes(&Sha256::new().chain_update(first).chain_update(second).finalize());
    out.bytes(&Sha512::new().chain_update(first).chain_update(second).finalize());
}

case!(run);
