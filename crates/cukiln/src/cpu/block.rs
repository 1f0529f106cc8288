//! What the threads of one block, and the blocks of one launch, have in common.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64};

use cukiln_formats::descriptor::EntryFn;

use super::memory::HostMemory;
use super::races::{BlockRaces, LaunchRaces};
use super::settings::Settings;
use super::statics::{Globals, Shared};
use crate::{Error, ErrorKind, LaunchConfig};

pub(super) struct Launch {
    pub(super) name: String,
    pub(super) entry: EntryFn,
    pub(super) parameters: Vec<*const u8>,
    pub(super) config: LaunchConfig,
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
            HostMemory::poisoned(launch.config.shared_mem_bytes as usize, HostMemory::ALIGN);
        Ok(Self {
            number,
            index: launch.config.block_index(number),
            shared: Shared::default(),
            dynamic_shared: dynamic.ok_or_else(out_of_memory)?,
            races: BlockRaces::default(),
            launch,
        })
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
