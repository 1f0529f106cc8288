//! Searches for bytes and substrings, from both ends.

use crates_test::{Input, Output, case};
use memchr::{memchr, memchr_iter, memchr2, memchr3, memmem, memrchr};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let ([a, b, c], haystack) = (input.array(), input.message(1000));
    out.put([memchr(a, haystack), memchr2(a, b, haystack), memchr3(a, b, c, haystack)]);
    out.put(memrchr(a, haystack));
    out.put(memchr_iter(b, haystack).count());
    let tail = &haystack[input.below(haystack.len() + 1)..];
    for needle in [&tail[..tail.len().min(input.below(50))], input.take(2)] {
        out.put([memmem::find(haystack, needle), memmem::rfind(haystack, needle)]);
        out.put(memmem::Finder::new(needle).find_iter(haystack).count());
    }
}

case!(run);
