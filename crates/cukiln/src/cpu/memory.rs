//! The CPU executor's stand-ins for GPU memory.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

/// What fills shared memory at first, from an even address on. It is a NaN in every float type, so a
/// read that comes before the write shows in the result, and it is no value that programs store.
const POISON: [u8; 2] = [0xfb, 0x7f];

/// # Safety
///
/// `start` must be even, and valid for writes of `len` bytes.
pub(crate) const unsafe fn poison(start: *mut u8, len: usize) {
    // SAFETY: each write stays within `len`. Doubling keeps this quick as a constant.
    unsafe {
        let mut filled = if len < 2 { len } else { 2 };
        start.copy_from_nonoverlapping(POISON.as_ptr(), filled);
        while filled < len {
            let more = if len - filled < filled { len - filled } else { filled };
            start.add(filled).copy_from_nonoverlapping(start, more);
            filled += more;
        }
    }
}

/// Whether `bytes` are what [`poison`] left at `address`.
pub(super) fn is_poison(address: usize, bytes: &[u8]) -> bool {
    bytes.iter().zip(address..).all(|(byte, at)| *byte == POISON[at % 2])
}

/// Bytes that are aligned as the GPU aligns an allocation.
pub(crate) struct HostMemory {
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: it owns its bytes, and hands out only a raw pointer to them.
unsafe impl Send for HostMemory {}
// SAFETY: as above.
unsafe impl Sync for HostMemory {}

impl HostMemory {
    pub(crate) const ALIGN: usize = 256;

    /// `None` where there is no room.
    pub(crate) fn zeroed(len: usize, align: usize) -> Option<Self> {
        let layout = Layout::from_size_align(len.max(1), align.max(4)).ok()?.pad_to_align();
        // SAFETY: the layout is not empty.
        Some(Self { start: NonNull::new(unsafe { alloc::alloc_zeroed(layout) })?, layout })
    }

    pub(super) fn poisoned(len: usize, align: usize) -> Option<Self> {
        Self::zeroed(len, align).inspect(Self::poison)
    }

    pub(super) fn poison(&self) {
        // SAFETY: the memory is aligned, and has that size.
        unsafe { poison(self.as_ptr(), self.layout.size()) }
    }

    pub(super) fn contains(&self, address: usize) -> bool {
        address.wrapping_sub(self.start.addr().get()) < self.layout.size()
    }

    pub(crate) fn as_ptr(&self) -> *mut u8 {
        self.start.as_ptr()
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) }
    }
}
