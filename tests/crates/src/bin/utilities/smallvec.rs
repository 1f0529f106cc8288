//! A vector that stays inline in some threads, and spills and grows in others.

use crates_test::{Input, Output, heap_case};
use smallvec::SmallVec;

fn run(input: &mut Input<'_>, out: &mut Output) {
    let mut values = SmallVec::<[u32; 8]>::new();
    for _ in 0..input.below(40) {
        values.push(input.u32() % 50);
    }
    values.insert(values.len() / 2, input.u32());
    out.put(values.spilled());
    let copy = values.clone();
    values.sort_unstable();
    values.dedup();
    values.retain(|value| *value % 3 != 0);
    values.shrink_to_fit();
    out.put(values.spilled());
    values.extend(copy.into_iter().rev().take(3));
    out.put(values.as_slice());
}

heap_case!(run);
