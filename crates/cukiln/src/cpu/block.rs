//! What the threads of one block, and the blocks of one launch, have in common.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64};

use cukiln_formats::descriptor::{Declared, EntryFn, LaunchAttributes};

use super::memory::HostMemory;
use super::races::{BlockRaces, LaunchRaces};
use super::settings::Settings;
use super::statics::{Globals, Shared};
use crate::{Error, ErrorKind, LaunchConfig};

/// What a GPU gives it in a kernel that keeps tiles there.
const DYNAMIC_SHARED_ALIGN: usize = 1024;

pub(super) struct Launch {
    pub(super) name: String,
    pub(super) entry: EntryFn,
    pub(super) parameters: Vec<*const u8>,
    pub(super) config: LaunchConfig,
    pub(super) declared: Declared,
    pub(super) attributes: LaunchAttributes,
    pub(super) settings: Settings,
    /// The size of each thread's stack. Its pages take memory only once they are touched.
    pub(super) stack_bytes: usize,
    pub(super) globals: Arc<Globals>,
    pub(super) races: LaunchRaces,
    /// How many threads have returned.
    pub(super) returns: AtomicU64,
    /// Tells each thread to stop at its next call of the library.
    pub(super) is_abandoned: AtomicBool,
}

// SAFETY: the parameters are only read, and a kernel's threads run at once on a GPU too.
unsafe impl Send for Launch {}
// SAFETY: as above.
unsafe impl Sync for Launch {}

impl Launch {
    pub(super) fn cluster_size(&self) -> usize {
        self.attributes.cluster_dim().iter().product::<u32>() as usize
    }

    /// How many blocks must run at once.
    pub(super) fn team_size(&self) -> u64 {
        if self.attributes.cooperative { self.config.blocks() } else { self.cluster_size() as u64 }
    }

    /// What a thread starts with, if `#[launch_bounds]` fixes that as `setmaxnreg` needs.
    pub(super) fn registers(&self) -> Option<u32> {
        let Declared { max_threads, min_blocks, .. } = self.declared;
        // Each of a multiprocessor's four quarters has its own registers, and holds whole warps.
        let warps = (max_threads.div_ceil(32) * min_blocks).div_ceil(4);
        let share = 512u32.checked_div(warps)?;
        Some(share.min(255) / 8 * 8)
    }

    pub(super) fn failure(&self, problem: &str) -> Error {
        Error::new(ErrorKind::KernelFailed, format!("kernel `{}`, {problem}", self.name))
    }
}

pub(super) struct Block {
    pub(super) launch: Arc<Launch>,
    /// Its linear index in the grid.
    pub(super) number: u64,
    pub(super) index: [u32; 3],
    pub(super) shared: Shared,
    pub(super) dynamic_shared: HostMemory,
    pub(super) races: BlockRaces,
}

pub(super) fn out_of_memory() -> Error {
    Error::new(ErrorKind::Unsupported, "the CPU executor is out of memory")
}

impl Block {
    pub(super) fn new(launch: Arc<Launch>, number: u64) -> Result<Self, Error> {
        let dynamic =
            HostMemory::poisoned(launch.config.shared_mem_bytes as usize, DYNAMIC_SHARED_ALIGN);
        Ok(Self {
            number,
            index: launch.config.block_index(number),
            shared: Shared::default(),
            dynamic_shared: dynamic.ok_or_else(out_of_memory)?,
            races: BlockRaces::default(),
            launch,
        })
    }

    /// Whether these addresses are all in one of its shared arrays.
    pub(super) fn has_shared(&self, range: Range<usize>) -> bool {
        let offset = range.start.wrapping_sub(self.dynamic_shared.as_ptr().addr());
        if self.dynamic_shared.contains(range.start) {
            return offset + range.len() <= self.launch.config.shared_mem_bytes as usize;
        }
        self.shared.contains(range.start)
            && (range.is_empty() || self.shared.contains(range.end - 1))
    }

    /// Its threads must have returned.
    pub(super) fn poison_shared(&self) {
        self.dynamic_shared.poison();
        self.shared.poison_sites();
    }

    /// The address in `other`'s shared memory that stands where `address` does in this block's.
    pub(super) fn map_to(&self, other: &Self, address: usize) -> Option<usize> {
        if std::ptr::eq(self, other) {
            return self.has_shared(address..address).then_some(address);
        }
        let (own, theirs) = if self.dynamic_shared.contains(address) {
            (self.dynamic_shared.as_ptr(), other.dynamic_shared.as_ptr())
        } else {
            let header = self.shared.site_at(address)?;
            (self.shared.of_site(&header), other.shared.of_site(&header))
        };
        Some(theirs.expose_provenance() + (address - own.addr()))
    }

    pub(super) fn failure(&self, problem: &str) -> Error {
        self.launch.failure(&format!("block {:?}: {problem}", self.index))
    }

    pub(super) fn panic(&self, rank: u32, payload: &(dyn Any + Send)) -> Error {
        let owned = payload.downcast_ref::<String>().map(String::as_str);
        let message =
            owned.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("(no message)");
        self.failure(&format!(
            "thread {:?} panicked: {message}",
            self.launch.config.thread_index(rank)
        ))
    }
}
