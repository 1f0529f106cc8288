//! Where an array lies, and the `Device` for a call on it.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use cudarc::driver::{CudaContext, result, sys};
use cukiln::{Device, Error};

use crate::failure::Failure;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Place {
    Cpu,
    Gpu(usize),
}

/// What a call's work on a GPU is ordered with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Order {
    /// The stream of this handle, on which all the arrays' owners use them.
    Stream(usize),
    /// There is no one such stream, so the call waits for the GPU before and after.
    Waits,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu => f.write_str("the CPU"),
            Self::Gpu(ordinal) => write!(f, "GPU {ordinal}"),
        }
    }
}

impl Place {
    /// # Safety
    ///
    /// A stream in `order` must be one of this GPU's primary context, and outlive `run`'s use of it.
    pub(crate) unsafe fn with_device(
        self,
        order: Order,
        run: impl FnOnce(&Device) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        // One executor for all calls, so that its globals last as a GPU's do.
        static CPU: LazyLock<Device> = LazyLock::new(Device::cpu);
        let Self::Gpu(ordinal) = self else { return run(&CPU) };
        let _current = CurrentContext::keep()?;
        let context = context(ordinal)?;
        context.bind_to_thread().map_err(Error::from)?;
        let Order::Stream(handle) = order else {
            let device = Device::from_stream(context.default_stream())?;
            context.synchronize().map_err(Error::from)?;
            let (result, waited) = (run(&device), device.synchronize());
            return result.and(waited.map_err(Failure::from));
        };
        // SAFETY: the same contract.
        run(&Device::from_stream(unsafe { context.wrap_borrowed_stream(handle as sys::CUstream) })?)
    }
}

/// The GPU's primary context, which the frameworks use too.
fn context(ordinal: usize) -> Result<Arc<CudaContext>, Error> {
    static CONTEXTS: Mutex<BTreeMap<usize, Arc<CudaContext>>> = Mutex::new(BTreeMap::new());
    let mut contexts = CONTEXTS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = contexts.get(&ordinal) {
        return Ok(known.clone());
    }
    let context = CudaContext::new(ordinal)?;
    // SAFETY: the framework orders its arrays on their stream, and keeps those of a graph that it
    // captures. A launch refuses such a capture while tracking is on.
    unsafe { context.disable_event_tracking() };
    Ok(contexts.entry(ordinal).or_insert(context).clone())
}

/// Puts the thread's context back, as that is what a framework takes for its current device.
struct CurrentContext(sys::CUcontext);

impl CurrentContext {
    fn keep() -> Result<Self, Error> {
        cukiln::__private::driver_version()?;
        Ok(Self(result::ctx::get_current()?.unwrap_or(std::ptr::null_mut())))
    }
}

impl Drop for CurrentContext {
    fn drop(&mut self) {
        // SAFETY: it is null, or was current on this thread and is still its owner's.
        _ = unsafe { result::ctx::set_current(self.0) };
    }
}
