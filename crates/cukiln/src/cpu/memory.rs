//! The CPU executor's stand-ins for GPU memory.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

/// What fills shared memory at first. It is a NaN in every float type, so a read that comes before
/// the write shows in the result.
pub(crate) const UNINITIALISED: u8 = 0xff;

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
    pub(crate) fn filled(len: usize, byte: u8) -> Option<Self> {
        Self::aligned(len, Self::ALIGN, byte)
    }

    pub(super) fn aligned(len: usize, align: usize, byte: u8) -> Option<Self> {
        let layout = Layout::from_size_align(len.max(1), align).ok()?;
        // SAFETY: the layout is not empty, and the fill stays inside it.
        let start = unsafe {
            NonNull::new(alloc::alloc(layout)).inspect(|start| start.write_bytes(byte, len))
        }?;
        Some(Self { start, layout })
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
