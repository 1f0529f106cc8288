//! From a static that stands for GPU memory to that memory.

use cukiln_formats::descriptor::MemoryHeader;

use crate::cpu;

/// The storage that a header stands for.
///
/// On the GPU the argument already points to the storage and no header is there, so callers must
/// not read through it.
///
/// # Safety
///
/// `header` must point to a whole static or constant that starts with the header.
#[inline(never)]
pub(crate) unsafe fn address(header: *const MemoryHeader) -> *mut u8 {
    // SAFETY: the same contract.
    unsafe { cpu::storage(header) }
}
