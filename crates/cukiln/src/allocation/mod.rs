//! Memory that cukiln owns. It is freed after the last work that uses it, on whichever stream.

mod order;

use std::sync::{Mutex, Weak};

use cudarc::driver::{CudaEvent, CudaStream, result, sys};

pub(crate) use self::order::Access;
use self::order::{Order, Stream};
use crate::Error;
use crate::backend::Backend;
use crate::cpu::HostMemory;
use crate::gpu::{self, Gpu};
use crate::lock::lock;

impl Stream for Gpu {
    type Event = CudaEvent;

    #[inline]
    fn id(&self) -> usize {
        self.stream_id()
    }

    fn mark(&self, event: &mut Option<CudaEvent>) -> Result<bool, Error> {
        if gpu::is_captured(self.stream()) {
            return self.refuse_foreign_capture().map(|()| false);
        }
        self.call(|_| match event {
            Some(event) => event.record(self.stream()),
            None => self.stream().record_event(None).map(|new| *event = Some(new)),
        })?;
        Ok(true)
    }

    fn wait(&self, event: &CudaEvent) -> Result<(), Error> {
        if gpu::is_captured(self.stream()) {
            return self.refuse_foreign_capture();
        }
        self.call(|_| self.stream().wait(event))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Place {
    Device,
    /// Host memory that the GPU can reach.
    Pinned,
}

pub(crate) struct Allocation {
    pub(crate) address: usize,
    pub(crate) place: Place,
    /// The device that made it.
    pub(crate) home: Backend,
    len: usize,
    order: Order<Gpu>,
    _on_cpu: Option<HostMemory>,
}

/// A use that has begun, and is queued before this is dropped.
pub(crate) struct Loan<'a> {
    order: &'a Order<Gpu>,
    gpu: &'a Gpu,
    access: Access,
}

impl Drop for Loan<'_> {
    #[inline]
    fn drop(&mut self) {
        self.order.end(self.gpu, &self.access);
    }
}

impl Allocation {
    /// `len` bytes, which on a device are zeros. It is `None` where the host has no room.
    pub(crate) fn new(home: &Backend, place: Place, len: usize) -> Result<Option<Self>, Error> {
        // An empty buffer still needs an address: a slice is never null.
        let (len, order) = (len.max(1), Order::new(len.max(1), place == Place::Pinned));
        let (address, on_cpu) = match (home.as_gpu(), place) {
            (None, _) => {
                let Some(memory) = HostMemory::zeroed(len, HostMemory::ALIGN) else {
                    return Ok(None);
                };
                (memory.as_ptr().expose_provenance(), Some(memory))
            }
            (Some(gpu), Place::Pinned) => {
                // SAFETY: it only allocates.
                let memory = gpu.call(|_| unsafe {
                    result::malloc_host(len, sys::CU_MEMHOSTALLOC_DEVICEMAP)
                })?;
                (memory.expose_provenance(), None)
            }
            (Some(gpu), Place::Device) => {
                let address = gpu.allocate(len)?;
                if let Some(gpu) = gpu.with_lasting_stream() {
                    order.end(gpu, &Access { bytes: 0..len, is_write: true });
                }
                (address, None)
            }
        };
        Ok(Some(Self { address, place, home: home.clone(), len, order, _on_cpu: on_cpu }))
    }

    /// Whether [`Self::wait_on`] has nothing to do.
    #[inline]
    pub(crate) fn is_settled(&self, gpu: &Gpu, access: &Access) -> bool {
        self.order.is_settled(gpu, access)
    }

    /// Makes `gpu` wait for what a use that is about to be queued there conflicts with.
    pub(crate) fn wait_on(&self, gpu: &Gpu, access: &Access) -> Result<(), Error> {
        match gpu.with_lasting_stream() {
            Some(gpu) => self.order.begin(gpu, access),
            None => self.order.wait_for(None, access, &|event| gpu.wait(event)),
        }
    }

    /// What tells later uses of that one. A stream that does not last needs none, as the host waits for it.
    #[inline]
    pub(crate) fn loan<'a>(&'a self, gpu: &'a Gpu, access: Access) -> Option<Loan<'a>> {
        gpu.with_lasting_stream().map(|gpu| Loan { order: &self.order, gpu, access })
    }

    /// Orders a use that another library is about to queue on `stream`. Returns whether the caller
    /// must wait for that stream afterwards, as no later use could.
    pub(crate) fn lend(
        &self,
        home: &Gpu,
        stream: &CudaStream,
        access: &Access,
    ) -> Result<bool, Error> {
        if gpu::is_captured(stream) {
            return if stream.context().is_event_tracking() {
                Err(gpu::foreign_capture())
            } else {
                Ok(false)
            };
        }
        match home.on_known_stream(stream).as_ref().and_then(Gpu::with_lasting_stream) {
            Some(gpu) => self.order.lend(gpu, access).map(|()| false),
            None => {
                self.order.wait_for(None, access, &|event| Ok(stream.wait(event)?)).map(|()| true)
            }
        }
    }

    /// Waits until the host may make this access.
    pub(crate) fn wait_on_host(&self, access: &Access) -> Result<(), Error> {
        let Some(gpu) = self.home.as_gpu() else { return Ok(()) };
        self.order.wait_for(None, access, &|event| gpu.wait(event))
    }

    /// Keeps conflicting uses off other streams than `gpu`'s while `graph` lives.
    pub(crate) fn claim(&self, gpu: &Gpu, access: &Access, graph: Weak<()>) -> Result<(), Error> {
        self.order.claim(gpu, access, graph)
    }

    /// Where the host's own copies of these bytes go.
    pub(crate) fn backend_for(&self, access: &Access) -> Backend {
        self.order.claimant(access).map_or_else(|| self.home.clone(), Backend::Gpu)
    }
}

/// GPU memory that nothing refers to.
struct Unfreed {
    gpu: Gpu,
    address: usize,
    place: Place,
    len: usize,
    order: Order<Gpu>,
}

impl Unfreed {
    fn free(&self) -> Result<(), Error> {
        let Self { gpu, address, order, .. } = self;
        let all = Access { bytes: 0..self.len, is_write: true };
        if self.place == Place::Pinned {
            order.wait_for(None, &all, &|event| gpu.wait(event))?;
            // SAFETY: it is the driver's, and every use of it is over.
            return gpu.call(|_| unsafe { result::free_host(*address as *mut _) });
        }
        order.wait_for(gpu.with_lasting_stream(), &all, &|event| gpu.wait(event))?;
        // SAFETY: it is from `allocate`, and the stream now waits for every use of it.
        unsafe { gpu.free(*address) }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        /// What could not be freed while one of its streams was being captured.
        static LATER: Mutex<Vec<Unfreed>> = Mutex::new(Vec::new());
        let Some(gpu) = self.home.as_gpu().cloned() else { return };
        let mut unfreed = std::mem::take(&mut *lock(&LATER));
        unfreed.push(Unfreed {
            gpu,
            address: self.address,
            place: self.place,
            len: self.len,
            order: std::mem::replace(&mut self.order, Order::new(0, false)),
        });
        // Any other error is a failed context's, which frees its memory when it is destroyed.
        unfreed.retain(|it| {
            it.free().is_err_and(|error| error.kind() == crate::ErrorKind::InvalidInput)
        });
        lock(&LATER).append(&mut unfreed);
    }
}
