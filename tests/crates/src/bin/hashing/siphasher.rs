//! Keyed hashes of 64 and 128 bits, of bytes and through `Hash`.

use std::hash::{Hash, Hasher};

use crates_test::{Input, Output, case};
use siphasher::{sip, sip128};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let (key, message) = (input.array(), input.message(200));
    out.put(sip::SipHasher24::new_with_key(&key).hash(message));
    out.put(sip128::SipHasher13::new_with_key(&key).hash(message).as_u128());
    let mut hasher = sip::SipHasher13::new_with_keys(input.u64(), input.u64());
    (input.u32(), message, input.u64()).hash(&mut hasher);
    out.put(hasher.finish());
}

case!(run);
