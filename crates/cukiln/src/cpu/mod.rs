//! The CPU executor: a coroutine for each thread, and blocks on all cores.

mod block;
mod copies;
mod grid;
mod hardware;
mod memory;
pub(crate) mod operations;
mod parking;
mod races;
mod scheduler;
mod settings;
mod statics;
mod team;
mod thread;
mod waits;
mod watchdog;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use cukiln_formats::descriptor::{KernelHeader, LaunchAttributes, MemoryHeader};

use self::block::Launch;
use self::grid::{CORES, MAX_RESIDENT_THREADS};
pub(crate) use self::memory::{HostMemory, poison};
pub(crate) use self::races::Element;
use self::settings::Settings;
use self::statics::Globals;
pub(crate) use self::thread::{
    Lanes, WARP_BARRIER, block_barrier, borrow, borrow_mut, fail_on_panic, is_global_memory,
    require_launch_dims, take_address, unsupported, warp_exchange, with_thread,
};
use crate::lock::lock;
use crate::occupancy::{self, Occupancy};
use crate::{Error, ErrorKind, LaunchConfig};

/// The most shared memory that any GPU gives a block.
const MAX_SHARED_BYTES: u32 = 227 << 10;

/// The most local memory that any GPU gives a thread.
pub(crate) const MAX_STACK_BYTES: usize = 512 << 10;
/// An estimate of how much larger a stack frame is in an unoptimised host build than on the GPU.
const HOST_FRAME_FACTOR: usize = 16;

/// Keeps every launch on a CPU device waiting. They all use the same statics, so they take turns.
pub(crate) fn exclude_launches() -> Result<MutexGuard<'static, ()>, Error> {
    static LAUNCHES: Mutex<()> = Mutex::new(());
    if thread::is_in_kernel() {
        return Err(Error::new(ErrorKind::Unsupported, "a kernel cannot use a Device"));
    }
    Ok(lock(&LAUNCHES))
}

/// The cores, but no more than could each run a block of a cooperative launch.
pub(crate) fn multiprocessors() -> u32 {
    CORES.min(MAX_RESIDENT_THREADS / 1024) as u32
}

#[derive(Default)]
pub(crate) struct Cpu {
    globals: Arc<Globals>,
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
        let _launches = exclude_launches()?;
        // SAFETY: the lock keeps every other user away from the statics.
        let _installed = unsafe { self.globals.install() };
        action(&self.globals)
    }

    /// Refuses what no GPU would launch, and returns whether there is any block to run.
    pub(crate) fn admit(
        name: &str,
        kernel: &KernelHeader,
        config: LaunchConfig,
    ) -> Result<bool, Error> {
        let bound = Some(kernel.declared.max_threads).filter(|bound| *bound > 0);
        // Allow all three dimensions here. A kernel's own limit is checked when it calls `index_1d`
        // or the like.
        config.check(name, bound, 3)?;
        let attributes = LaunchAttributes::from_flags(kernel.declared.flags);
        config.check_clusters(name, attributes.cluster)?;
        if attributes.cooperative
            && config.blocks().saturating_mul(config.block_threads().into())
                > MAX_RESIDENT_THREADS as u64
        {
            return Err(Error::invalid(format!(
                "cannot launch `{name}` with {} blocks: it has #[cooperative_launch], and the CPU executor runs at most {MAX_RESIDENT_THREADS} threads at once",
                config.blocks()
            )));
        }
        let bytes = config.shared_mem_bytes;
        if bytes > MAX_SHARED_BYTES {
            return Err(Error::invalid(format!(
                "`{name}` cannot have {bytes} bytes of shared memory on any GPU"
            )));
        }
        if config.is_empty() {
            occupancy::answer(|| {
                Ok(Occupancy::on_cpu(
                    bound.unwrap_or(1024),
                    bytes,
                    if attributes.cooperative { multiprocessors() } else { *CORES as u32 },
                    attributes,
                ))
            })?;
        }
        Ok(!config.is_empty())
    }

    /// # Safety
    ///
    /// [`Self::admit`] must have found a block to run. `parameters` must be what the entry reads, and
    /// the kernel must be safe to run on them.
    pub(crate) unsafe fn launch(
        &self,
        name: &str,
        kernel: &KernelHeader,
        config: LaunchConfig,
        parameters: &[*const u8],
    ) -> Result<(), Error> {
        let requested = self.requested_stack_bytes.load(Ordering::Relaxed);
        let launch = Launch {
            name: name.to_owned(),
            entry: kernel.entry,
            parameters: parameters.to_vec(),
            config,
            declared: kernel.declared,
            attributes: LaunchAttributes::from_flags(kernel.declared.flags),
            settings: Settings::from_env()?,
            stack_bytes: MAX_STACK_BYTES + HOST_FRAME_FACTOR * requested,
            globals: self.globals.clone(),
            races: Default::default(),
            returns: Default::default(),
            is_abandoned: Default::default(),
        };
        // SAFETY: the same contract.
        self.with_statics(|_| unsafe { watchdog::run(launch) })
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
