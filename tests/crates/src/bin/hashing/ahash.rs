//! Hashes of numbers, bytes and tuples. The seeds are given, so that both sides agree.

use ahash::RandomState;
use crates_test::{Input, Output, case};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let state = RandomState::with_seeds(input.u64(), input.u64(), input.u64(), input.u64());
    out.put(state.hash_one(input.u64()));
    out.put([state.hash_one(input.message(20)), state.hash_one(input.message(300))]);
    out.put(state.hash_one((input.u32(), "cell", u128::from_le_bytes(input.array()))));
}

case!(run);
