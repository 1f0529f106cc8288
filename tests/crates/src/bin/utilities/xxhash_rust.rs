//! Each algorithm, over the lengths at which XXH3 changes its method.

use crates_test::{Input, Output, case};
use xxhash_rust::xxh3::{Xxh3, xxh3_64, xxh3_128_with_seed};
use xxhash_rust::xxh32::xxh32;
use xxhash_rust::xxh64::xxh64;

fn run(input: &mut Input<'_>, out: &mut Output) {
    let seed = input.u64();
    let mut stream = Xxh3::with_seed(seed);
    for message in [input.message(20), input.message(260), input.message(2500)] {
        out.put(xxh32(message, seed as u32));
        out.put([xxh64(message, seed), xxh3_64(message)]);
        out.put(xxh3_128_with_seed(message, seed));
        stream.update(message);
    }
    out.put(stream.digest());
}

case!(run);
