//! The adaptors that keep no buffer.

use crates_test::{Input, Output, case};
use itertools::{Itertools, iproduct, izip};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let (a, b) = (input.message(30), input.message(30));
    let (left, right) = (|| a.iter().copied(), || b.iter().copied());
    left().tuple_windows().for_each(|(x, y, z)| out.put(x ^ y ^ z));
    left().interleave(right()).map(|x| x / 64).dedup_with_count().for_each(|(n, _)| out.put(n));
    left().merge(right()).tuples().for_each(|(x, y)| out.put(x.abs_diff(y)));
    left().zip_longest(right()).for_each(|pair| out.put(pair.reduce(u8::max)));
    out.put(left().minmax().into_option().map(<[u8; 2]>::from));
    out.put(right().position_max());
    out.put(iproduct!(left(), right()).filter(|(x, y)| x < y).count());
    out.put(izip!(left(), right(), 1u32..).map(|(x, y, n)| u32::from(x & y) * n).sum::<u32>());
    out.put(left().circular_tuple_windows().map(|(x, y)| x.abs_diff(y)).max());
}

case!(run);
