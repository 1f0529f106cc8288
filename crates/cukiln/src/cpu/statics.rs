//! Shared, global and constant memory on the CPU. The Rust static is itself the storage, so that a
//! kernel may cast its address. The executor learns of one when a kernel first calls a method of it.

use std::mem::MaybeUninit;
use std::ptr;
use std::sync::{LazyLock, Mutex};

use cukiln_formats::descriptor::MemoryHeader;

use super::memory::{HostMemory, is_poison, poison};
use crate::lock::lock;

const MISPLACED: &str = "a SharedArray must be a `static mut`, and a ConstantMemory or DeviceGlobal a \
                         static marked #[constant] or #[device]";

/// Whether an address lies in the program or one of its libraries, and not on a stack or the heap.
fn is_static(address: usize) -> bool {
    // SAFETY: it only compares the address, and writes the `Dl_info`.
    unsafe { libc::dladdr(address as *const _, MaybeUninit::uninit().as_mut_ptr()) != 0 }
}

/// Whether the program has a `static mut SharedArray`, which two blocks could not use at once.
///
/// A kernel may reach one by a cast alone. So this looks, before the first launch, for a page of
/// writable data that starts with poison.
pub(super) fn program_has_shared_static() -> bool {
    const PAGE: usize = 4096;
    const SAMPLE: usize = 16;
    unsafe extern "C" fn search(
        object: *mut libc::dl_phdr_info,
        _: usize,
        _: *mut libc::c_void,
    ) -> libc::c_int {
        // SAFETY: the loader describes an object that stays loaded during this call.
        let (base, segments) = unsafe {
            let libc::dl_phdr_info { dlpi_addr, dlpi_phdr, dlpi_phnum, .. } = *object;
            (dlpi_addr, std::slice::from_raw_parts(dlpi_phdr, dlpi_phnum.into()))
        };
        let data =
            segments.iter().filter(|it| it.p_type == libc::PT_LOAD && it.p_flags & libc::PF_W != 0);
        let mut pages = data.flat_map(|segment| {
            let start = base.wrapping_add(segment.p_vaddr) as usize;
            (start.next_multiple_of(PAGE)..start + segment.p_filesz as usize).step_by(PAGE)
        });
        // SAFETY: the page is mapped. Another thread may be writing it, and any bytes will do.
        let sample = |page: usize| unsafe { (page as *const [u8; SAMPLE]).read_volatile() };
        pages.any(|page| is_poison(page, &sample(page))).into()
    }
    // SAFETY: the callback has the type and the contract that the loader expects.
    static FOUND: LazyLock<bool> =
        LazyLock::new(|| unsafe { libc::dl_iterate_phdr(Some(search), ptr::null_mut()) } != 0);
    *FOUND
}

/// One block's shared arrays.
#[derive(Default)]
pub(crate) struct Shared {
    /// The address and length of each.
    statics: Mutex<Vec<(usize, usize)>>,
    sites: Mutex<Vec<(MemoryHeader, HostMemory)>>,
}

impl Shared {
    /// Records that the block uses a `SharedArray`. `align` is its `ALIGN` parameter, or 0 for none.
    ///
    /// # Safety
    ///
    /// `elements` must be those of the array.
    pub(crate) unsafe fn use_static(&self, elements: *mut [u8], align: usize) {
        let mut known = lock(&self.statics);
        if elements.is_empty() || known.contains(&(elements.addr(), elements.len())) {
            return;
        }
        assert!(is_static(elements.addr()), "{MISPLACED}");
        assert!(
            elements.addr().is_multiple_of(align.max(1)),
            "the CPU executor cannot align a SharedArray to {align} bytes; shared_array! can"
        );
        known.push((elements.expose_provenance(), elements.len()));
    }

    /// The storage of one use of `shared_array!`.
    pub(crate) fn of_site(&self, header: &MemoryHeader) -> *mut u8 {
        let mut known = lock(&self.sites);
        if let Some((_, memory)) = known.iter().find(|(own, _)| own.id == header.id) {
            return memory.as_ptr();
        }
        let memory = HostMemory::poisoned(header.size as usize, header.align as usize);
        known.push_mut((*header, memory.expect("out of memory"))).1.as_ptr()
    }

    pub(super) fn poison_sites(&self) {
        lock(&self.sites).iter().for_each(|(_, memory)| memory.poison());
    }

    /// The header of the site whose storage holds `address`.
    pub(super) fn site_at(&self, address: usize) -> Option<MemoryHeader> {
        lock(&self.sites)
            .iter()
            .find(|(_, memory)| memory.contains(address))
            .map(|(header, _)| *header)
    }

    /// Whether `address`, which is not a global's, is in a shared array.
    pub(super) fn contains(&self, address: usize) -> bool {
        self.site_at(address).is_some() || is_static(address)
    }

    /// Readies the statics for another block, once this one's threads have stopped.
    pub(super) fn clear_statics(&self) {
        for (address, len) in lock(&self.statics).drain(..) {
            // SAFETY: they are a static's elements, which start on a page.
            unsafe { poison(ptr::with_exposed_provenance_mut(address), len) };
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
pub(crate) struct Globals(Mutex<Vec<Spare>>);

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
        for Spare { address, bytes } in lock(&self.0).iter_mut() {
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
        let (mut known, address) = (lock(&self.0), start.expose_provenance());
        if known.iter().all(|spare| spare.address != address) {
            assert!(header.identified != 0, "{MISPLACED}");
            // SAFETY: a global starts with its value, which has that size.
            let bytes = unsafe { std::slice::from_raw_parts(start.cast(), header.size as usize) };
            known.push(Spare { address, bytes: bytes.into() });
        }
        start.cast_mut()
    }

    /// Runs `action` while no thread is inside a method of this.
    pub(super) fn while_unused(&self, action: impl FnOnce()) {
        let _known = lock(&self.0);
        action();
    }

    pub(super) fn contains(&self, address: usize) -> bool {
        lock(&self.0).iter().any(|spare| address.wrapping_sub(spare.address) < spare.bytes.len())
    }
}

impl Drop for Installed<'_> {
    fn drop(&mut self) {
        // SAFETY: the caller of `install` vouched for it.
        unsafe { self.0.swap() };
    }
}
