//! A meeting is a plain barrier only where the threads are proved to agree.
// RUN: --arch sm_90
// KERNEL: first_fill
// COUNT: 1 bar.sync
// LACKS: barrier.
// KERNEL: two_memories
// COUNT: 4 bar.sync
// KERNEL: uniform_loop
// LACKS: barrier.
// KERNEL: loop_on_a_reduction
// LACKS: barrier.
// KERNEL: plain_barrier_alone
// LACKS: barrier.
// KERNEL: early_return
// HAS: barrier.red.popc
// KERNEL: memory_by_thread
// HAS: barrier.red.popc
// KERNEL: stray_plain_barrier
// COUNT: 3 barrier.red.popc
// LACKS: bar.sync
// KERNEL: endless_plain_barriers
// LACKS: bar.sync
// KERNEL: loop_on_an_atomic
// HAS: barrier.red.popc
// KERNEL: loop_on_a_locked_value
// HAS: barrier.red.popc

// RUN: --arch sm_75
// CHECK: --arch sm_90 --no-toolkit
// HAS: clean meetings::kernels::uniform_loop
// HAS: caveat meetings::kernels::early_return
// KERNEL: early_return
// HAS: checks at run time that its threads agree

use std::sync::atomic::{AtomicU32, Ordering};

use cukiln::prelude::*;

#[inline(always)]
fn mirror(memory: &mut SharedMemory<[u32; 64]>, output: &mut DisjointSlice<u32>) {
    let view = block::phase(memory.fill(|i| i as u32));
    output.iter_mut().for_each(|(i, out)| *out += view[i % 64]);
}

#[cuda_module]
pub mod kernels {
    use super::*;

    #[kernel]
    pub fn first_fill(mut output: DisjointSlice<u32>, mut memory: SharedMemory<[u32; 64]>) {
        mirror(&mut memory, &mut output);
    }

    /// Only the last fill has readers to wait for.
    #[kernel]
    pub fn two_memories(mut output: DisjointSlice<u32>, mut one: SharedMemory<[u32; 64]>, mut other: SharedMemory<[u32; 64]>) {
        mirror(&mut one, &mut output);
        mirror(&mut other, &mut output);
        mirror(&mut one, &mut output);
    }

    #[kernel]
    pub fn uniform_loop(counts: &[u32], mut output: DisjointSlice<u32>, mut memory: SharedMemory<[u32; 64]>) {
        (0..counts[thread::blockIdx_x() as usize]).for_each(|_| mirror(&mut memory, &mut output));
    }

    #[kernel]
    pub fn loop_on_a_reduction(counts: &[u32], mut output: DisjointSlice<u32>, mut memory: SharedMemory<[u32; 64]>) {
        (0..block::reduce(counts[block::rank() as usize], u32::max)).for_each(|_| mirror(&mut memory, &mut output));
    }

    #[kernel]
    pub fn plain_barrier_alone(count: u32) {
        if block::rank() < count {
            thread::sync_threads();
        }
    }

    #[kernel]
    pub fn early_return(count: u32, mut output: DisjointSlice<u32>, mut memory: SharedMemory<[u32; 64]>) {
        if block::rank() < count {
            mirror(&mut memory, &mut output);
        }
    }

    #[kernel]
    pub fn memory_by_thread<'a>(mut output: DisjointSlice<u32>, mut one: SharedMemory<'a, [u32; 64]>, mut other: SharedMemory<'a, [u32; 64]>) {
        mirror(if block::rank() < 7 { &mut one } else { &mut other }, &mut output);
    }

    #[kernel]
    pub fn stray_plain_barrier(mut output: DisjointSlice<u32>, mut memory: SharedMemory<[u32; 64]>) {
        if block::rank() < 32 {
            thread::sync_threads();
        }
        mirror(&mut memory, &mut output);
    }

    #[kernel]
    pub fn endless_plain_barriers(mut output: DisjointSlice<u32>, mut memory: SharedMemory<[u32; 64]>) {
        while block::rank() < 32 {
            thread::sync_threads();
        }
        mirror(&mut memory, &mut output);
    }

    #[kernel]
    pub fn loop_on_an_atomic(count: &[AtomicU32], mut output: DisjointSlice<u32>, mut memory: SharedMemory<[u32; 64]>) {
        (0..count[0].load(Ordering::Relaxed)).for_each(|_| mirror(&mut memory, &mut output));
    }

    /// As a safe lock from another crate would.
    #[kernel]
    pub unsafe fn loop_on_a_locked_value(lock: &[AtomicU32], value: *mut u32, mut output: DisjointSlice<u32>, mut memory: SharedMemory<[u32; 64]>) {
        while lock[0].swap(1, Ordering::Acquire) == 1 {}
        let count = unsafe { value.replace(*value + 1) };
        lock[0].store(0, Ordering::Release);
        (0..count).for_each(|_| mirror(&mut memory, &mut output));
    }
}
