//! Shared, global and constant memory on the CPU. The Rust static is itself the storage, so that a
//! kernel may cast its address. The executor learns of one when a kernel first calls a method of it.

use std::any::TypeId;
use std::cell::RefCell;
use std::mem::MaybeUninit;
use std::ptr;

use cukiln_formats::descriptor::MemoryHeader;

use super::memory::{HostMemory, UNINITIALISED};

const MISPLACED: &str = "a SharedArray must be a `static mut`, and a ConstantMemory or DeviceGlobal a \
                         static marked #[constant] or #[device]";

/// Whether an address lies in the program or one of its libraries, and not on a stack or the heap.
fn is_static(address: usize) -> bool {
    unsafe extern "C" {
        fn dladdr(address: usize, info: *mut [usize; 4]) -> std::ffi::c_int;
    }
    // SAFETY: it only compares the address, and writes a `Dl_info`, which is four pointers.
    unsafe { dladdr(address, &mut [0; 4]) != 0 }
}

/// One block's shared arrays.
#[derive(Default)]
pub(crate) struct Shared {
    statics: RefCell<Vec<*mut [u8]>>,
    sites: RefCell<Vec<(TypeId, HostMemory)>>,
}

impl Shared {
    /// Records that the block uses a `SharedArray`. `align` is its `ALIGN` parameter, or 0 for none.
    ///
    /// # Safety
    ///
    /// `elements` must be those of the array.
    pub(crate) unsafe fn use_static(&self, elements: *mut [u8], align: usize) {
        let mut known = self.statics.borrow_mut();
        if elements.is_empty() || known.iter().any(|other| ptr::eq(*other, elements)) {
            return;
        }
        assert!(is_static(elements.addr()), "{MISPLACED}");
        assert!(
            elements.addr().is_multiple_of(align.max(1)),
            "the CPU executor cannot align a SharedArray to {align} bytes; shared_array! can"
        );
        known.push(elements);
    }

    /// The storage of one use of `shared_array!`.
    pub(crate) fn of_site(&self, header: &MemoryHeader) -> *mut u8 {
        let mut known = self.sites.borrow_mut();
        if let Some((_, memory)) = known.iter().find(|(id, _)| *id == header.id) {
            return memory.as_ptr();
        }
        let memory =
            HostMemory::aligned(header.size as usize, header.align as usize, UNINITIALISED);
        known.push_mut((header.id, memory.expect("out of memory"))).1.as_ptr()
    }

    /// Whether `address`, which is not a global's, is in a shared array.
    pub(super) fn contains(&self, address: usize) -> bool {
        is_static(address) || self.sites.borrow().iter().any(|(_, memory)| memory.contains(address))
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        for elements in self.statics.get_mut() {
            // SAFETY: they are a static's, and the block's threads have ended.
            unsafe { elements.cast::<u8>().write_bytes(UNINITIALISED, elements.len()) };
        }
    }
}

/// The value that is swapped out of a global's static. Between launches it is this device's value,
/// and during a launch the static's initial value.
struct Spare {
    address: usize,
    bytes: Box<[MaybeUninit<u8>]>,
}

/// One device's globals.
#[derive(Default)]
pub(crate) struct Globals(RefCell<Vec<Spare>>);

/// Restores the statics' initial values when it is dropped.
pub(super) struct Installed<'a>(&'a Globals);

impl Globals {
    /// Puts this device's values in the statics.
    ///
    /// # Safety
    ///
    /// No other thread may use any global's static until the result is dropped.
    pub(super) unsafe fn install(&self) -> Installed<'_> {
        // SAFETY: the same contract.
        unsafe { self.swap() };
        Installed(self)
    }

    /// # Safety
    ///
    /// No other thread may be using any global's static.
    unsafe fn swap(&self) {
        for Spare { address, bytes } in self.0.borrow_mut().iter_mut() {
            let value = ptr::with_exposed_provenance_mut(*address);
            // SAFETY: the static starts with a cell of that length, which is ours for now.
            unsafe { ptr::swap_nonoverlapping(value, bytes.as_mut_ptr(), bytes.len()) };
        }
    }

    /// Records that this device uses a global, and returns its storage. The device's values must be
    /// installed.
    ///
    /// # Safety
    ///
    /// `start` must point to the global whose header this is.
    pub(crate) unsafe fn use_static(&self, start: *const u8, header: &MemoryHeader) -> *mut u8 {
        let (mut known, address) = (self.0.borrow_mut(), start.expose_provenance());
        if known.iter().all(|spare| spare.address != address) {
            assert!(header.identified != 0, "{MISPLACED}");
            // SAFETY: a global starts with its value, which has that size.
            let bytes = unsafe { std::slice::from_raw_parts(start.cast(), header.size as usize) };
            known.push(Spare { address, bytes: bytes.into() });
        }
        start.cast_mut()
    }

    pub(super) fn contains(&self, address: usize) -> bool {
        self.0.borrow().iter().any(|spare| address.wrapping_sub(spare.address) < spare.bytes.len())
    }
}

impl Drop for Installed<'_> {
    fn drop(&mut self) {
        // SAFETY: the caller of `install` vouched for it.
        unsafe { self.0.swap() };
    }
}
