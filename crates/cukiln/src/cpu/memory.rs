//! The CPU executor's stand-ins for GPU memory.

use std::alloc::{self, Layout};
use std::any::TypeId;
use std::cell::RefCell;
use std::ptr::NonNull;

use cukiln_formats::descriptor::{MemoryHeader, Space};

/// What fills shared memory at first. It is a NaN in every float type, so a read that comes before
/// the write shows in the result.
pub(super) const UNINITIALISED: u8 = 0xff;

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

    fn aligned(len: usize, align: usize, byte: u8) -> Option<Self> {
        let layout = Layout::from_size_align(len.max(1), align).ok()?;
        // SAFETY: the layout is not empty, and the fill stays inside it.
        let start = unsafe {
            NonNull::new(alloc::alloc(layout)).inspect(|start| start.write_bytes(byte, len))
        }?;
        Some(Self { start, layout })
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

/// Whether an address lies in the program or one of its libraries, and not on a stack or the heap.
fn is_static(address: *const MemoryHeader) -> bool {
    unsafe extern "C" {
        fn dladdr(address: *const u8, info: *mut [usize; 4]) -> std::ffi::c_int;
    }
    // SAFETY: it only compares the address, and writes a `Dl_info`, which is four pointers.
    unsafe { dladdr(address.cast(), &mut [0; 4]) != 0 }
}

#[derive(PartialEq)]
enum Key {
    Id(TypeId),
    Address(usize),
}

/// The storage behind statics: a block's shared arrays, or a device's globals.
#[derive(Default)]
pub(super) struct Statics(RefCell<Vec<(Key, HostMemory)>>);

impl Statics {
    /// The storage for a static, made on its first use.
    ///
    /// # Safety
    ///
    /// `header` must point to a whole static or constant that starts with the header.
    pub(super) unsafe fn storage(&self, header: *const MemoryHeader) -> *mut u8 {
        // SAFETY: the caller vouches for the pointer.
        let MemoryHeader { id, space, size, align, identified, .. } = unsafe { *header };
        let key = if identified != 0 { Key::Id(id) } else { Key::Address(header.addr()) };
        let mut known = self.0.borrow_mut();
        if let Some((_, memory)) = known.iter().find(|(other, _)| *other == key) {
            return memory.as_ptr();
        }
        assert!(
            identified != 0 || (space == Space::Shared && is_static(header)),
            "a SharedArray must be a `static mut`, and a ConstantMemory or DeviceGlobal a static \
             marked #[constant] or #[device]"
        );
        let (size, align) = (size as usize, align as usize);
        let memory = HostMemory::aligned(size, align, UNINITIALISED).expect("out of memory");
        let start = memory.as_ptr();
        if space != Space::Shared {
            let offset = size_of::<MemoryHeader>().next_multiple_of(align);
            // SAFETY: a global's first value follows its header there, and is `size` bytes long.
            unsafe { start.copy_from_nonoverlapping(header.cast::<u8>().add(offset), size) };
        }
        known.push((key, memory));
        start
    }
}
