//! What cannot run on a GPU fails the build, all at once, with the kernel, the cause and the path.
// FAIL:
// COUNT: 11 error: kernel

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering};

use cukiln::prelude::*;

static mut COUNTER: u32 = 0;
static HITS: AtomicU32 = AtomicU32::new(0);
static NOT_MARKED: ConstantMemory<u32> = ConstantMemory::new(1);
thread_local!(static LOCAL: Cell<u32> = const { Cell::new(0) });

unsafe extern "C" {
    safe fn nowhere(x: u32) -> u32;
}

fn squares(count: u32) -> Vec<u32> {
    (0..count).map(|x| x * x).collect()
}

#[cuda_module]
pub mod kernels {
    use super::*;

    // KERNEL: heap
    // HAS: allocates on the heap ... path: refusals::kernels::heap ... -> refusals::squares ... #[heap]
    #[kernel]
    pub fn heap(count: u32, out: &[AtomicU32]) {
        out[0].store(squares(count).leak()[3], Ordering::Relaxed);
    }

    // KERNEL: with_heap
    // COUNT: 0 with_heap
    #[kernel]
    #[heap]
    pub fn with_heap(count: u32, out: &[AtomicU32]) {
        out[0].store(squares(count).leak()[3], Ordering::Relaxed);
    }

    // KERNEL: io
    // HAS: does I/O ... path: refusals::kernels::io ... -> std::process::id ... println!
    #[kernel]
    pub fn io(x: u32) {
        assert_ne!(x, std::process::id());
    }

    // KERNEL: thread_local
    // HAS: uses a thread-local ... refusals::LOCAL
    #[kernel]
    pub fn thread_local(x: u32) {
        LOCAL.set(x);
    }

    // KERNEL: x86
    // HAS: uses the x86 intrinsic `llvm.x86.rdtsc` ... _rdtsc
    // HAS: uses x86 assembly
    #[kernel]
    pub fn x86(out: &[AtomicU32]) {
        // SAFETY: neither touches memory.
        unsafe {
            out[0].store(std::arch::x86_64::_rdtsc() as u32, Ordering::Relaxed);
            std::arch::asm!("nop");
        }
    }

    // KERNEL: undefined
    // HAS: uses the undefined extern `nowhere` ... #[device]
    #[kernel]
    pub fn undefined(x: u32) {
        nowhere(x);
    }

    // KERNEL: statics
    // HAS: uses the mutable host static `refusals::COUNTER`
    // HAS: uses the mutable host static `refusals::HITS`
    #[kernel]
    pub fn statics() {
        // SAFETY: it never runs.
        unsafe { COUNTER += HITS.load(Ordering::Relaxed) };
    }

    // KERNEL: unmarked
    // HAS: uses GPU memory that is not declared as such
    #[kernel]
    pub fn unmarked(out: &[AtomicU32]) {
        out[0].store(NOT_MARKED.get(), Ordering::Relaxed);
    }

    // KERNEL: shared_local
    // HAS: must be the whole of a `static mut`
    #[kernel]
    pub fn shared_local() {
        let mut tile = SharedArray::<u32, 4>::UNINIT;
        tile[0] = 1;
    }

    // KERNEL: too_much_shared
    // HAS: has 49156 bytes of static shared memory, and sm_80 allows 49152
    #[kernel]
    pub fn too_much_shared(index: usize, out: &[AtomicU32]) {
        // SAFETY: it never runs.
        let mut tile = unsafe { shared_array!(u32, 12289) };
        tile[index] = 1;
        thread::sync_threads();
        out[0].store(tile[0], Ordering::Relaxed);
    }

    // A panic's message is never formatted, and the host's branch is never taken.
    // KERNEL: innocent
    // COUNT: 0 innocent
    #[kernel]
    pub fn innocent(x: u32) {
        assert!(x > 3, "{:?} is too small", Some(x));
        if !arch::is_gpu() {
            println!("{:?}", squares(x));
        }
    }
}
