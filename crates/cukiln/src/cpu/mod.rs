//! The CPU executor: one block at a time, on the calling thread, with a coroutine for each thread.

mod block;
mod copies;
mod memory;
mod scheduler;
mod statics;
mod thread;

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use cukiln_formats::descriptor::{KernelHeader, MemoryHeader};

use self::block::Launch;
pub(crate) use self::memory::{HostMemory, UNINITIALISED};
use self::statics::Globals;
pub(crate) use self::thread::{
    Lanes, block_barrier, is_global_memory, require_launch_dims, unsupported, warp_exchange,
    with_thread,
};
use crate::lock::lock;
use crate::{Error, ErrorKind, LaunchConfig};

/// The most shared memory that any GPU gives a block.
const MAX_SHARED_BYTES: u32 = 227 << 10;

/// The most local memory that any GPU gives a thread.
pub(crate) const MAX_STACK_BYTES: usize = 512 << 10;
/// An estimate of how much larger a stack frame is in an unoptimised host build than on the GPU.
const HOST_FRAME_FACTOR: usize = 16;

#[derive(Default)]
pub(crate) struct Cpu {
    globals: Mutex<Globals>,
    requested_stack_bytes: AtomicUsize,
}

impl Cpu {
    pub(crate) fn set_stack_size(&self, bytes: usize) {
        self.requested_stack_bytes.store(bytes, Ordering::Relaxed);
    }

    /// Runs `action` with this device's values swapped into the `#[device]` and `#[constant]`
    /// statics.
    fn with_statics<R>(
        &self,
        action: impl FnOnce(&Globals) -> Result<R, Error>,
    ) -> Result<R, Error> {
        /// Every CPU device uses the same statics, so launches run one after another.
        static STATICS: Mutex<()> = Mutex::new(());
        if thread::is_in_kernel() {
            return Err(Error::new(ErrorKind::Unsupported, "a kernel cannot use a Device"));
        }
        let _statics = lock(&STATICS);
        let globals = lock(&self.globals);
        // SAFETY: the lock keeps every other user away from the statics.
        let _installed = unsafe { globals.install() };
        action(&globals)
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
        // Allow all three dimensions here. A kernel's own limit is checked when it calls `index_1d`
        // or the like.
        config.check(name, Some(kernel.declared.max_threads).filter(|bound| *bound > 0), 3)?;
        if config.shared_mem_bytes > MAX_SHARED_BYTES {
            let bytes = config.shared_mem_bytes;
            let message = format!("`{name}` cannot have {bytes} bytes of shared memory on any GPU");
            return Err(Error::new(ErrorKind::InvalidInput, message));
        }
        let requested = self.requested_stack_bytes.load(Ordering::Relaxed);
        let (entry, stack_bytes) = (kernel.entry, MAX_STACK_BYTES + HOST_FRAME_FACTOR * requested);
        // SAFETY: the same contract.
        self.with_statics(|globals| unsafe {
            Launch { name, entry, parameters, config, stack_bytes, globals }.run()
        })
    }

    /// # Safety
    ///
    /// As for [`Globals::use_static`].
    pub(crate) unsafe fn with_global<R>(
        &self,
        start: *const u8,
        header: &MemoryHeader,
        access: impl Fn(usize) -> Result<R, Error>,
    ) -> Result<R, Error> {
        self.with_statics(|globals| {
            // SAFETY: the same contract.
            access(unsafe { globals.use_static(start, header) }.expose_provenance())
        })
    }
}
