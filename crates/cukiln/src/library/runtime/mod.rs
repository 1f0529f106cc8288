//! The device runtime: what stands for the standard library's allocator, printing and panics on a GPU.
//!
//! No Rust code calls its public functions. `extract` puts each in the place of a function of the
//! standard library that has the same signature, and finds it by its path.

pub mod heap;
pub mod panic;
pub mod print;

use std::sync::atomic::AtomicU64;

/// A device variable through which an image's threads reach host memory that the GPU has mapped.
#[repr(C)]
struct Mailbox<T> {
    /// Set by the loader, and null in an image that cukiln did not load.
    host: *mut T,
    /// Starts as zero. Atomics on host memory would not work on every system, so the threads take
    /// their turns here.
    turn: AtomicU64,
}

/// The body of an intrinsic that only the device runtime calls.
fn only_on_gpu() -> ! {
    unreachable!("the CPU executor uses the standard library itself")
}
