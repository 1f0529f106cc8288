//! Wiping arrays, slices and numbers, by call and on drop.

use crates_test::{Input, Output, case};
use zeroize::{Zeroize, Zeroizing};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let mut secret = input.array::<64>();
    secret[..input.below(64)].zeroize();
    out.bytes(&secret);
    let mut words = [input.u64(), input.u64(), input.u64()];
    words[input.below(3)].zeroize();
    out.put(words);
    let key = Zeroizing::new(input.array::<32>());
    out.bytes(&*key);
}

case!(run);
