//! An element, an access to it, and the report of a fault.

use std::panic::Location;

use crate::LaunchConfig;
use crate::cpu::settings::RACES;

/// Each borrow copies its element, so larger ones are not watched.
const MAX_ELEMENT_BYTES: usize = 1024;

/// One element of a shared array or of a `DisjointSlice`.
#[derive(Clone, Copy)]
pub(crate) struct Element {
    /// The address of the array's first element.
    pub(in crate::cpu) array: usize,
    pub(super) index: usize,
    pub(super) size: usize,
    align: usize,
    pub(super) is_shared: bool,
}

impl Element {
    /// # Safety
    ///
    /// The array at `start` must have that element for as long as this thread runs.
    pub(crate) unsafe fn of_shared<T>(start: *mut T, index: usize) -> Self {
        let array = start.expose_provenance();
        Self { array, index, size: size_of::<T>(), align: align_of::<T>(), is_shared: true }
    }

    /// # Safety
    ///
    /// As for [`Self::of_shared`].
    pub(crate) unsafe fn of_buffer<T>(start: *mut T, index: usize) -> Self {
        // SAFETY: the same contract.
        Self { is_shared: false, ..unsafe { Self::of_shared(start, index) } }
    }

    pub(in crate::cpu) fn is_watched(&self) -> bool {
        (1..=MAX_ELEMENT_BYTES).contains(&self.size)
    }

    pub(super) fn address(&self) -> usize {
        self.array + self.index * self.size
    }

    /// The size of the numbers that it is probably made of. A vector's alignment does not tell.
    pub(super) fn scalar_size(&self) -> usize {
        if self.align > 8 { 1 } else { self.align }
    }

    /// Copies what it holds now to `bytes`.
    pub(super) fn copy_to(&self, bytes: &mut Vec<u8>) {
        bytes.resize(self.size, 0);
        // The compiler must not see this copy: the element may have padding, or a live `&mut`.
        let copy = std::hint::black_box(libc::memcpy as unsafe extern "C" fn(_, _, _) -> _);
        let from = std::ptr::with_exposed_provenance(self.address());
        // SAFETY: the element exists, by the contract of its constructor, and `bytes` has its size.
        unsafe { copy(bytes.as_mut_ptr().cast(), from, self.size) };
    }
}

#[derive(Clone, Copy)]
pub(super) struct Access {
    pub(super) block: u64,
    pub(super) rank: u16,
    /// How many barriers its block, and its warp, had passed.
    pub(super) barriers: u32,
    pub(super) warp_barriers: u32,
    pub(super) is_write: bool,
    pub(super) location: &'static Location<'static>,
}

impl Access {
    fn describe(&self, config: &LaunchConfig) -> String {
        let (thread, block) =
            (config.thread_index(self.rank.into()), config.block_index(self.block));
        let verb = if self.is_write { "writes" } else { "reads" };
        format!("thread {thread:?} of block {block:?} {verb} it at {}", self.location)
    }
}

/// A race between two accesses, or one that reads what nothing has written.
#[derive(Clone)]
pub(in crate::cpu) struct Fault(Box<(Element, Access, Option<Access>)>);

impl Fault {
    pub(super) fn race(element: Element, earlier: Access, later: Access) -> Self {
        Self(Box::new((element, earlier, Some(later))))
    }

    pub(super) fn unwritten(element: Element, read: Access) -> Self {
        Self(Box::new((element, read, None)))
    }

    pub(in crate::cpu) fn describe(&self, config: &LaunchConfig) -> String {
        let (Element { index, is_shared, .. }, first, second) = &*self.0;
        let memory = if *is_shared { "a shared array" } else { "a DisjointSlice" };
        let first = first.describe(config);
        match second {
            Some(second) => format!(
                "element {index} of {memory}: a race, with no barrier between these\n  {first}\n  {}\n\
                 if atomics order the two, put a fence after the first, or set {RACES}=off",
                second.describe(config)
            ),
            None => format!("element {index} of {memory}: nothing has written it, and {first}"),
        }
    }
}
