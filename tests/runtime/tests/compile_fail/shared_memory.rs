use std::cell::Cell;
use std::rc::Rc;

use cukiln::block::Tile;
use cukiln::prelude::*;

fn reads_before_it_is_filled(memory: SharedMemory<[u32; 4]>) -> u32 {
    memory[0]
}

fn reads_before_the_barrier(mut memory: SharedMemory<[u32; 4]>) -> u32 {
    memory.fill(|_| 1)[0]
}

fn writes_through_a_view(mut memory: SharedMemory<[u32; 4]>) {
    let mut view = block::phase(memory.fill(|_| 1));
    view[0] = 2;
}

fn holds_what_threads_cannot_share(_: SharedMemory<[Cell<u32>; 4]>, _: SharedMemory<Tile<Rc<u32>, 2, 2>>) {}

fn hands_its_index_to_the_block() {
    block::broadcast(thread::index_1d(), 0);
}

fn makes_its_own(memory: &SharedMemory<'static, [u32; 4]>) -> SharedMemory<'static, [u32; 4]> {
    SharedMemory::clone(memory)
}

fn main() {}
