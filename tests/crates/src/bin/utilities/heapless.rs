//! Its vector, queue, heap, map and string, filled past their capacity.

use std::fmt::Write;

use crates_test::{Input, Output, case};
use heapless::binary_heap::{BinaryHeap, Min};
use heapless::index_map::FnvIndexMap;
use heapless::{Deque, String, Vec};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let (mut vector, mut queue) = (Vec::<u8, 16>::new(), Deque::<u8, 4>::new());
    let (mut heap, mut map) = (BinaryHeap::<u8, Min, 16>::new(), FnvIndexMap::<u8, u8, 16>::new());
    for &byte in input.message(30) {
        if queue.is_full() {
            out.put(queue.pop_front());
        }
        out.put([vector.push(byte), queue.push_back(byte), heap.push(byte)].map(|r| r.is_ok()));
        out.put(map.insert(byte % 32, byte).ok());
    }
    out.put(vector.as_slice());
    out.put([heap.pop(), heap.pop(), map.swap_remove(&3), map.get(&7).copied()]);
    let mut text = String::<24>::new();
    out.put(write!(text, "{} {:x}", input.u32(), input.u64() >> input.below(32)).is_ok());
    out.put(text.as_bytes());
}

case!(run);
