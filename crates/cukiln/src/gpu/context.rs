//! A CUDA context: its GPU, and the host memory where its kernels report a failure.

use std::sync::{Arc, Mutex};

use cudarc::driver::{CudaContext, result, sys};
use cukiln_formats::arch::{Arch, ComputeCapability};

use super::gate::Gate;
use crate::Error;
use crate::library::runtime::panic::Report;
use crate::lock::lock;

pub(super) struct Context {
    pub(super) cuda: Arc<CudaContext>,
    pub(super) cc: ComputeCapability,
    pub(super) description: String,
    /// The address of the panic report, once an image with line info, a heap or recursion has needed one.
    report: Mutex<Option<usize>>,
    /// Passed while work that may use a global is queued, and closed while the host uses one.
    pub(super) globals: Gate,
    /// Passed during a capture, which a wait for the whole context would spoil.
    pub(super) captures: Gate,
}

impl Context {
    pub(super) fn new(cuda: &Arc<CudaContext>) -> Result<Self, Error> {
        let (major, minor) = cuda.compute_capability()?;
        let cc = ComputeCapability::from_number((major * 10 + minor) as u32);
        let description = format!("GPU {} ({}, {})", cuda.ordinal(), cuda.name()?, Arch::real(cc));
        Ok(Self {
            cuda: cuda.clone(),
            cc,
            description,
            report: Mutex::default(),
            globals: Gate::default(),
            captures: Gate::default(),
        })
    }

    /// The mapped host memory where kernels report a panic. It is never freed.
    pub(super) fn report_address(&self) -> Result<usize, Error> {
        let mut report = lock(&self.report);
        match *report {
            Some(address) => Ok(address),
            None => Ok(*report.insert(self.map_zeroed::<Report>()?)),
        }
    }

    /// New host memory for a `T`, which kernels can write. With unified addressing, the GPU uses the
    /// host's address for it. The context must be bound.
    pub(super) fn map_zeroed<T>(&self) -> Result<usize, Error> {
        // SAFETY: the allocation is fresh, and of that size.
        unsafe {
            let memory = result::malloc_host(size_of::<T>(), sys::CU_MEMHOSTALLOC_DEVICEMAP)?;
            memory.cast::<T>().write_bytes(0, 1);
            Ok(memory.expose_provenance())
        }
    }

    /// Writes a device variable at once, on a stream that waits for no other and that nobody captures.
    ///
    /// # Safety
    ///
    /// `address` must have room for `value`, and the context must be bound.
    pub(super) unsafe fn write_now<T>(&self, address: usize, value: &T) -> Result<(), Error> {
        let stream = result::stream::create(result::stream::StreamKind::NonBlocking)?;
        let from = std::ptr::from_ref(value) as u64;
        // SAFETY: the caller vouches for the address, `value` outlives the wait, and the stream is ours.
        unsafe {
            let copied = sys::cuMemcpyAsync(address as u64, from, size_of::<T>(), stream).result();
            let waited = result::stream::synchronize(stream);
            Ok(copied.and(waited).and(result::stream::destroy(stream))?)
        }
    }

    /// The report, if any image has one. Call it only after the context has failed.
    pub(super) fn read_report(&self) -> Option<Report> {
        // SAFETY: the memory is ours and initialised, and no kernel runs any more.
        Some(unsafe { ((*lock(&self.report))? as *const Report).read_volatile() })
    }
}
