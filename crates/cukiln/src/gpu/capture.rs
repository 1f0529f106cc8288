//! CUDA's capture of a stream into a graph.

use std::cell::Cell;
use std::sync::Arc;

use cudarc::driver::sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED as RELAXED;
use cudarc::driver::sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE as NOT_CAPTURED;
use cudarc::driver::{CudaContext, CudaStream, DriverError, result, sys};

use crate::Error;

thread_local! {
    static IS_CAPTURING: Cell<bool> = const { Cell::new(false) };
}

pub(crate) fn is_captured(stream: &CudaStream) -> bool {
    // An error that cudarc has recorded comes from this, and is kept for the call that follows.
    stream.context().record_err(stream.context().bind_to_thread());
    // SAFETY: the stream is alive. The default stream cannot be captured.
    !stream.cu_stream().is_null()
        && unsafe { result::stream::is_capturing(stream.cu_stream()) }
            .is_ok_and(|it| it != NOT_CAPTURED)
}

/// False too where the driver cannot tell, as it may not with no context bound.
#[inline]
pub(super) fn is_surely_not_captured(stream: &CudaStream) -> bool {
    // SAFETY: the stream is alive.
    unsafe { result::stream::is_capturing(stream.cu_stream()) }.is_ok_and(|it| it == NOT_CAPTURED)
}

#[cold]
pub(crate) fn foreign_capture() -> Error {
    Error::invalid(
        "this stream is being captured in a graph that would not keep its buffers alive; use \
         Device::capture, or turn off cudarc's event tracking and keep them yourself",
    )
}

pub(super) fn refuse_inside(action: &str) -> Result<(), Error> {
    if IS_CAPTURING.get() {
        return Err(Error::invalid(format!("a thread cannot {action} inside Device::capture")));
    }
    Ok(())
}

/// While this lives, the thread may load code and allocate without spoiling anybody's capture.
pub(super) struct Relaxed(sys::CUstreamCaptureMode);

impl Relaxed {
    pub(super) fn new() -> Self {
        let mut relaxed = Self(RELAXED);
        relaxed.exchange();
        relaxed
    }

    fn exchange(&mut self) {
        // SAFETY: it swaps the value with this thread's mode.
        unsafe { sys::cuThreadExchangeStreamCaptureMode(&mut self.0) };
    }
}

impl Drop for Relaxed {
    fn drop(&mut self) {
        self.exchange();
    }
}

/// A capture, which ends when this is dropped if not before.
pub(super) struct Capture<'a>(&'a CudaStream);

impl<'a> Capture<'a> {
    pub(super) fn begin(stream: &'a CudaStream) -> Result<Self, Error> {
        stream.begin_capture(RELAXED)?;
        IS_CAPTURING.set(true);
        Ok(Self(stream))
    }

    /// Gives `use_graph` what was captured.
    fn end_with(
        &self,
        use_graph: impl FnOnce(sys::CUgraph) -> Result<(), DriverError>,
    ) -> Result<(), DriverError> {
        IS_CAPTURING.set(false);
        // SAFETY: the stream is alive, and the graph is ours until it is destroyed here.
        unsafe {
            let graph = result::stream::end_capture(self.0.cu_stream())?;
            use_graph(graph).and(result::graph::destroy(graph))
        }
    }

    pub(super) fn end(self) -> Result<Executable, Error> {
        let mut handle = std::ptr::null_mut();
        self.0.context().bind_to_thread()?;
        self.end_with(|graph| {
            // SAFETY: the graph is alive, and the driver writes one handle.
            unsafe { sys::cuGraphInstantiateWithFlags(&mut handle, graph, 0) }.result()
        })?;
        Ok(Executable { handle, context: self.0.context().clone() })
    }
}

impl Drop for Capture<'_> {
    fn drop(&mut self) {
        if IS_CAPTURING.get() {
            // What went wrong first is on its way to the caller.
            _ = self.end_with(|_| Ok(()));
        }
    }
}

pub(crate) struct Executable {
    handle: sys::CUgraphExec,
    context: Arc<CudaContext>,
}

// SAFETY: any one thread at a time may use a graph.
unsafe impl Send for Executable {}

impl Executable {
    /// # Safety
    ///
    /// The stream must be alive, and so must the graph's memory.
    pub(super) unsafe fn launch(&self, stream: sys::CUstream) -> Result<(), DriverError> {
        // SAFETY: the same contract.
        unsafe { result::graph::launch(self.handle, stream) }
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        // SAFETY: the handle is ours. The driver lets a running graph finish.
        let destroy = |()| unsafe { result::graph::exec_destroy(self.handle) };
        self.context.record_err(self.context.bind_to_thread().and_then(destroy));
    }
}
