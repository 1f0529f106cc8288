//! Points in a stream, to wait for and to time.

use std::fmt;
use std::time::{Duration, Instant};

use cudarc::driver::CudaEvent;
use cudarc::driver::sys::{CUevent_flags, CUresult};

use crate::gpu::Gpu;
use crate::{Device, Error};

enum Point {
    /// The CPU executor's work is over when its call returns.
    Cpu(Instant),
    Gpu(Gpu, CudaEvent),
}

/// The end of the work that was queued on a device before [`Device::record`].
pub struct Event(Point);

impl Device {
    /// An event after all that is queued on this device so far.
    pub fn record(&self) -> Result<Event, Error> {
        self.refuse_recording("record an event")?;
        let Some(gpu) = self.as_gpu() else { return Ok(Event(Point::Cpu(Instant::now()))) };
        let event =
            gpu.call(|_| gpu.stream().record_event(Some(CUevent_flags::CU_EVENT_DEFAULT)))?;
        Ok(Event(Point::Gpu(gpu.clone(), event)))
    }

    /// Makes this device's later work wait for `event`. Buffers need none of this.
    pub fn wait(&self, event: &Event) -> Result<(), Error> {
        self.refuse_recording("wait")?;
        match (self.as_gpu(), &event.0) {
            (Some(gpu), Point::Gpu(_, event)) => gpu.call(|_| gpu.stream().wait(event)),
            _ => event.synchronize(),
        }
    }
}

impl Event {
    /// Waits for it on the host.
    pub fn synchronize(&self) -> Result<(), Error> {
        match &self.0 {
            Point::Cpu(_) => Ok(()),
            Point::Gpu(gpu, event) => gpu.wait(event),
        }
    }

    /// Whether it has happened.
    pub fn is_complete(&self) -> Result<bool, Error> {
        let Point::Gpu(gpu, event) = &self.0 else { return Ok(true) };
        // SAFETY: the event is alive.
        gpu.call(|_| match unsafe { cudarc::driver::sys::cuEventQuery(event.cu_event()) } {
            CUresult::CUDA_ERROR_NOT_READY => Ok(false),
            status => status.result().map(|()| true),
        })
    }

    /// Waits for both events, and gives the time between them; zero if `earlier` came later.
    pub fn duration_since(&self, earlier: &Self) -> Result<Duration, Error> {
        match (&earlier.0, &self.0) {
            (Point::Cpu(start), Point::Cpu(end)) => Ok(end.duration_since(*start)),
            (Point::Gpu(_, start), Point::Gpu(gpu, end)) if start.context() == end.context() => {
                gpu.elapsed(start, end)
            }
            _ => Err(Error::invalid(
                "these events are of two devices, which have no clock in common",
            )),
        }
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event").finish_non_exhaustive()
    }
}
