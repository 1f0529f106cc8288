//! The CPU executor: one block at a time, on the calling thread, with a coroutine for each thread.

mod block;
mod copies;
mod memory;
mod thread;

use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use cukiln_formats::descriptor::{KernelHeader, MemoryHeader};

use self::block::Launch;
pub(crate) use self::memory::HostMemory;
use self::memory::Statics;
pub(crate) use self::thread::{
    Lanes, block_barrier, require_launch_dims, storage, unsupported, warp_exchange, with_thread,
};
use crate::{Error, ErrorKind, LaunchConfig};

/// The most shared memory that any GPU gives a block.
const MAX_SHARED_BYTES: u32 = 227 << 10;

/// The most local memory that any GPU gives a thread.
pub(crate) const MAX_STACK_BYTES: usize = 512 << 10;
/// How many times larger than the GPU's the frames of an unoptimised host build are taken to be.
const HOST_FRAME_FACTOR: usize = 16;

#[derive(Default)]
pub(crate) struct Cpu {
    /// Held for a whole launch, so launches run one after another, as on a stream. Never freed, as
    /// a kernel may hold a `&'static` to one.
    globals: ManuallyDrop<Mutex<Statics>>,
    requested_stack_bytes: AtomicUsize,
}

impl Cpu {
    pub(crate) fn set_stack_size(&self, bytes: usize) {
        self.requested_stack_bytes.store(bytes, Ordering::Relaxed);
    }

    fn lock(&self) -> Result<MutexGuard<'_, Statics>, Error> {
        if thread::is_in_kernel() {
            return Err(Error::new(ErrorKind::Unsupported, "a kernel cannot use a Device"));
        }
        Ok(self.globals.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// # Safety
    ///
    /// `parameters` must be what the entry reads, and the kernel must be safe to run on them.
    pub(crate) unsafe fn launch(
        &self,
        name: &str,
        kernel: &KernelHeader,
        config: LaunchConfig,
        parameters: &[*const u8],
    ) -> Result<(), Error> {
        // The dimensions are checked when a thread asks for its index.
        config.check(name, Some(kernel.declared.max_threads).filter(|bound| *bound > 0), 3)?;
        if config.shared_mem_bytes > MAX_SHARED_BYTES {
            let bytes = config.shared_mem_bytes;
            let message = format!("`{name}` cannot have {bytes} bytes of shared memory on any GPU");
            return Err(Error::new(ErrorKind::InvalidInput, message));
        }
        let globals = self.lock()?;
        let requested = self.requested_stack_bytes.load(Ordering::Relaxed);
        let (entry, stack_bytes) = (kernel.entry, MAX_STACK_BYTES + HOST_FRAME_FACTOR * requested);
        let launch = Launch { name, entry, parameters, config, stack_bytes, globals: &globals };
        // SAFETY: the same contract.
        unsafe { launch.run() }
    }

    /// # Safety
    ///
    /// `header` must point to a whole global's static.
    pub(crate) unsafe fn with_global<R>(
        &self,
        header: *const MemoryHeader,
        access: impl Fn(usize) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let globals = self.lock()?;
        // SAFETY: the same contract.
        access(unsafe { globals.storage(header) }.expose_provenance())
    }
}
