//! Checksums at once, in pieces, and combined.

use crates_test::{Input, Output, case};
use crc32fast::Hasher;

fn run(input: &mut Input<'_>, out: &mut Output) {
    let (first, second) = (input.message(1000), input.message(100));
    out.put(crc32fast::hash(first));
    let (mut left, mut right) = (Hasher::new_with_initial(input.u32()), Hasher::new());
    left.update(first);
    right.update(second);
    left.combine(&right);
    out.put(left.finalize());
}

case!(run);
