//! Finds races, and reads of unwritten shared memory.
//!
//! The executor sees a reference to an element being made, and not what is done through it. So a
//! mutable borrow counts as a write of the bytes that it changed, and as a read if it changed none.
//! Where that leaves a doubt, nothing is reported.

mod access;
mod borrows;
mod buffers;
mod ordering;
mod shared;

use std::panic::Location;
use std::sync::Mutex;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use self::access::Access;
pub(crate) use self::access::Element;
pub(super) use self::access::Fault;
pub(super) use self::borrows::Borrows;
use self::buffers::BufferHistory;
use self::ordering::Fences;
use self::shared::SharedHistory;
use crate::lock::lock;

#[derive(Default)]
pub(super) struct LaunchRaces {
    fences: Fences,
    buffers: BufferHistory,
}

#[derive(Default)]
pub(super) struct BlockRaces {
    barriers: AtomicU32,
    warp_barriers: [AtomicU32; 32],
    shared: Mutex<SharedHistory>,
}

impl BlockRaces {
    pub(super) fn pass_barrier(&self) {
        self.barriers.fetch_add(1, Relaxed);
        lock(&self.shared).forget_accesses();
    }

    pub(super) fn pass_warp_barrier(&self, warp: usize) {
        self.warp_barriers[warp].fetch_add(1, Relaxed);
    }

    /// Notes a fence in this block, whose number is `block`.
    pub(super) fn publish(&self, launch: &LaunchRaces, block: u64) {
        launch.fences.note(block, self.barriers.load(Relaxed));
    }

    /// It is reported only at the next barrier, as a write that comes before then makes it a race.
    pub(super) fn unwritten_read(&self) -> Option<Fault> {
        lock(&self.shared).unwritten_read.clone()
    }
}

/// Where one thread's accesses are noted.
#[derive(Clone, Copy)]
pub(super) struct Observer<'a> {
    pub(super) launch: &'a LaunchRaces,
    pub(super) block: &'a BlockRaces,
    pub(super) block_number: u64,
    pub(super) rank: u32,
}

impl Observer<'_> {
    fn access(&self, location: &'static Location<'static>, is_write: bool) -> Access {
        Access {
            block: self.block_number,
            rank: self.rank as u16,
            barriers: self.block.barriers.load(Relaxed),
            warp_barriers: self.block.warp_barriers[self.rank as usize / 32].load(Relaxed),
            is_write,
            location,
        }
    }

    /// Notes a shared borrow of an element of shared memory.
    pub(super) fn read(
        &self,
        element: Element,
        location: &'static Location<'static>,
    ) -> Result<(), Fault> {
        let (mut shared, access) = (lock(&self.block.shared), self.access(location, false));
        shared.check_written(element, access);
        shared.read(&self.launch.fences, element, access)
    }

    /// Notes a mutable borrow, given the element's bytes before it and after.
    fn borrowed(
        &self,
        element: Element,
        location: &'static Location<'static>,
        [before, after]: [&[u8]; 2],
    ) -> Result<(), Fault> {
        let access = self.access(location, before != after);
        if element.is_shared {
            lock(&self.block.shared).borrowed(&self.launch.fences, element, access, [before, after])
        } else {
            self.launch.buffers.note(&self.launch.fences, element, access)
        }
    }
}
