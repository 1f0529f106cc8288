//! Messages of up to four chunks, keyed hashing and extended output.

use crates_test::{Input, Output, case};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let (key, message) = (input.array(), input.message(4096));
    out.bytes(blake3::hash(message).as_bytes());
    let (first, second) = message.split_at(message.len() / 3);
    let mut extended = [0; 100];
    blake3::Hasher::new_keyed(&key).update(first).update(second).finalize_xof().fill(&mut extended);
    out.bytes(&extended);
    out.bytes(&blake3::derive_key("a context", first));
}

case!(run);
