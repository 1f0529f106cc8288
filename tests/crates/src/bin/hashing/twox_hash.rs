//! Each algorithm at once, and XXH64 in pieces.

use std::hash::Hasher;

use crates_test::{Input, Output, case};
use twox_hash::{XxHash3_64, XxHash3_128, XxHash32, XxHash64};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let seed = input.u64();
    let mut stream = XxHash64::with_seed(seed);
    for message in [input.message(20), input.message(260), input.message(2500)] {
        out.put(XxHash32::oneshot(seed as u32, message));
        out.put([XxHash64::oneshot(seed, message), XxHash3_64::oneshot_with_seed(seed, message)]);
        out.put(XxHash3_128::oneshot(message));
        stream.write(message);
    }
    out.put(stream.finish());
}

case!(run);
