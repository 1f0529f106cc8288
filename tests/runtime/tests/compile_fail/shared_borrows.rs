use cukiln::prelude::*;

fn reads_while_it_is_filled_again(mut memory: SharedMemory<[u32; 4]>) {
    let old = block::phase(memory.fill(|_| 1));
    block::phase(memory.fill(|i| old[3 - i]));
}

fn reads_another_element_in_an_update(mut memory: SharedMemory<[u32; 4]>) {
    let mut view = block::phase(memory.fill(|_| 1));
    block::phase(view.update(|i, value| *value = view[3 - i]));
}

fn keeps_an_element_past_its_update(mut memory: SharedMemory<[u32; 4]>) {
    let (mut view, mut kept) = (block::phase(memory.fill(|_| 1)), None);
    block::phase(view.update(|_, value| kept = Some(value)));
}

fn fills_one_memory_twice_in_a_phase(mut memory: SharedMemory<[u32; 4]>) {
    block::phase((memory.fill(|_| 1), memory.fill(|_| 2)));
}

fn shares_its_stack(mut memory: SharedMemory<[&'static u32; 4]>) {
    let local = 1;
    block::phase(memory.fill(|_| &local));
}

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn keeps(_memory: SharedMemory<'static, [u32; 4]>) {}
}

fn main() {}
