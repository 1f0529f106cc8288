//! A GPU with one of its streams.

use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use cudarc::driver::{CudaEvent, CudaStream, DriverError, sys};
use cukiln_formats::arch::ComputeCapability;
use cukiln_formats::descriptor::MemoryHeader;
use cukiln_formats::manifest::Image;

use super::cache::ImageCache;
use super::capture::{self, Capture, Executable, foreign_capture, is_captured};
use super::console;
use super::context::Context;
use super::image::{Function, LoadedImage};
use super::{driver, stack};
use crate::embedded::{self, Found, Target};
use crate::lock::lock;
use crate::{Error, ErrorKind};

/// The streams that devices were made of. cudarc lends a stream without its `Arc`.
static STREAMS: Mutex<Vec<Weak<CudaStream>>> = Mutex::new(Vec::new());

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    /// Each launch waits for its kernel.
    Blocking,
    Queued,
    /// CUDA's per-thread stream, which is another stream in each thread of the host. So nothing
    /// can wait for it later, and each launch waits for its kernel.
    PerThread,
    /// The stream of [`Gpu::capture`].
    Captured,
}

#[derive(Clone)]
pub(crate) struct Gpu {
    pub(super) context: &'static Context,
    images: &'static ImageCache,
    pub(super) stream: Arc<CudaStream>,
    stream_id: usize,
    pub(super) mode: Mode,
}

/// Never 0, and another for each live stream. Every context has a default stream with no handle, so
/// that one goes by cudarc's value for the context, which only its own buffers are of.
fn stream_id(stream: &CudaStream) -> usize {
    if stream.cu_stream().is_null() {
        Arc::as_ptr(stream.context()).addr()
    } else {
        stream.cu_stream().addr()
    }
}

pub(crate) fn is_per_thread(stream: &CudaStream) -> bool {
    const CU_STREAM_PER_THREAD: usize = 2;
    stream.cu_stream().addr() == CU_STREAM_PER_THREAD
}

impl Gpu {
    pub(crate) fn open(ordinal: usize) -> Result<Self, Error> {
        let stream = driver::primary_context(ordinal)?.default_stream();
        Ok(Self { mode: Mode::Blocking, ..Self::on_stream(stream)? })
    }

    pub(crate) fn on_stream(stream: Arc<CudaStream>) -> Result<Self, Error> {
        driver::version()?;
        let images = ImageCache::of(stream.context())?;
        let mut streams = lock(&STREAMS);
        streams.retain(|known| known.strong_count() > 0 && known.as_ptr() != Arc::as_ptr(&stream));
        streams.push(Arc::downgrade(&stream));
        let mode = if is_per_thread(&stream) { Mode::PerThread } else { Mode::Queued };
        Ok(Self { context: &images.context, images, stream_id: stream_id(&stream), stream, mode })
    }

    fn on(&self, stream: Arc<CudaStream>, mode: Mode) -> Self {
        Self { stream_id: stream_id(&stream), stream, mode, ..*self }
    }

    #[inline]
    pub(crate) fn stream_id(&self) -> usize {
        self.stream_id
    }

    /// The same GPU on `stream`, if a device was made of that.
    pub(crate) fn on_known_stream(&self, stream: &CudaStream) -> Option<Self> {
        if *self.stream == *stream {
            return Some(self.clone());
        }
        let known: Vec<_> = lock(&STREAMS).iter().filter_map(Weak::upgrade).collect();
        let is_same = |known: &Arc<CudaStream>| {
            **known == *stream && known.context() == self.stream.context()
        };
        let mode = if is_per_thread(stream) { Mode::PerThread } else { Mode::Queued };
        known.into_iter().find(is_same).map(|stream| self.on(stream, mode))
    }

    /// This GPU, unless later work could not name its stream.
    #[inline]
    pub(crate) fn with_lasting_stream(&self) -> Option<&Self> {
        (self.mode != Mode::PerThread).then_some(self)
    }

    #[inline]
    pub(crate) fn stream(&self) -> &Arc<CudaStream> {
        &self.stream
    }

    pub(crate) fn cc(&self) -> ComputeCapability {
        self.context.cc
    }

    pub(crate) fn description(&self) -> &str {
        &self.context.description
    }

    pub(crate) fn target(&self) -> Target<'_> {
        Target { cc: self.cc(), description: self.description() }
    }

    pub(crate) fn load(&self, bytes: &[u8], image: &Image) -> Result<Arc<LoadedImage>, Error> {
        LoadedImage::new(self.context, bytes, image)
    }

    /// Whether one of this program's own images has been given to the driver.
    pub(crate) fn has_loaded(&self, image: &Image) -> bool {
        self.images.contains(image)
    }

    pub(crate) fn embedded_function(&self, found: &Found<'_>) -> Result<Function, Error> {
        let image = self.images.load(found.bundle.oxart, found.image);
        image
            .and_then(|image| {
                image.function(found.entry, found.bundle.manifest.kernel(found.entry))
            })
            .map_err(|error| self.or_earlier_failure(error))
    }

    /// Waits for what was just queued, if this device's calls do.
    #[inline]
    pub(crate) fn finish(&self, kernel: Option<&str>) -> Result<(), Error> {
        match self.mode {
            Mode::Queued | Mode::Captured => Ok(()),
            Mode::PerThread if is_captured(&self.stream) => Ok(()),
            Mode::Blocking | Mode::PerThread => self.synchronize(kernel),
        }
    }

    /// A graph that cukiln does not know of could be replayed after its buffers are freed. Turning off
    /// cudarc's event tracking is `unsafe`, and takes that on.
    #[inline]
    pub(crate) fn refuse_foreign_capture(&self) -> Result<(), Error> {
        let is_checked = self.mode != Mode::Captured && self.stream.context().is_event_tracking();
        if is_checked && is_captured(&self.stream) { Err(foreign_capture()) } else { Ok(()) }
    }

    /// Makes a graph of what `record` queues on the GPU that it is given.
    pub(crate) fn capture(
        &self,
        record: impl FnOnce(Self) -> Result<(), Error>,
    ) -> Result<Executable, Error> {
        if self.mode == Mode::PerThread {
            return Err(Error::invalid(
                "a graph needs one stream, and CUDA's per-thread stream is many",
            ));
        }
        capture::refuse_inside("start another capture")?;
        let stream = self.new_stream()?;
        let _captures = self.context.captures.pass();
        let capture = Capture::begin(&stream)?;
        record(self.on(stream.clone(), Mode::Captured))?;
        capture.end()
    }

    pub(crate) fn new_stream(&self) -> Result<Arc<CudaStream>, Error> {
        self.stream.context().new_stream().map_err(|error| self.explain(error, None))
    }

    /// # Safety
    ///
    /// The graph's memory must be alive, and ordered on this stream.
    pub(crate) unsafe fn replay(&self, graph: &Executable) -> Result<(), Error> {
        self.refuse_foreign_capture()?;
        let globals = self.context.globals.pass();
        // SAFETY: the same contract.
        self.call(|stream| unsafe { graph.launch(stream) })?;
        drop(globals);
        self.finish(None)
    }

    /// Makes a call of the driver on this stream.
    pub(crate) fn call<R>(
        &self,
        call: impl FnOnce(sys::CUstream) -> Result<R, DriverError>,
    ) -> Result<R, Error> {
        let bound = self.stream.context().bind_to_thread();
        bound
            .and_then(|()| call(self.stream.cu_stream()))
            .map_err(|error| self.explain(error, None))
    }

    pub(crate) fn wait(&self, event: &CudaEvent) -> Result<(), Error> {
        self.call(|_| event.synchronize()).inspect(|()| console::flush())
    }

    /// Waits for both events.
    pub(crate) fn elapsed(&self, start: &CudaEvent, end: &CudaEvent) -> Result<Duration, Error> {
        let milliseconds = self.call(|_| {
            start.synchronize()?;
            end.synchronize()?;
            driver::elapsed_milliseconds(start, end)
        })?;
        Ok(Duration::from_secs_f32(milliseconds.max(0.0) / 1e3))
    }

    pub(crate) fn set_stack_size(&self, bytes: usize) -> Result<(), Error> {
        stack::set(self.context, bytes).map_err(|error| self.or_earlier_failure(error))
    }

    pub(crate) fn set_heap_size(&self, bytes: usize) -> Result<(), Error> {
        let (cuda, limit) = (&self.context.cuda, sys::CUlimit::CU_LIMIT_MALLOC_HEAP_SIZE);
        let refused = |error: DriverError| {
            let message = format!(
                "{} cannot have a heap of {bytes} bytes ({:?}); its size is fixed once a kernel with \
                 #[heap] has been launched, and must fit the free memory",
                self.description(),
                error.0
            );
            self.or_earlier_failure(Error::invalid(message).caused_by(error))
        };
        cuda.set_limit(limit, bytes).map_err(refused)
    }

    /// `kernel` is the one that was just launched, if any.
    pub(crate) fn synchronize(&self, kernel: Option<&str>) -> Result<(), Error> {
        let waited = self.stream.synchronize();
        console::flush();
        waited.map_err(|error| self.explain(error, kernel))
    }

    /// Calls `access` on the global in each image that has it, and gives the last result.
    pub(crate) fn with_global<R>(
        &self,
        header: &MemoryHeader,
        access: impl Fn(usize) -> Result<R, Error>,
    ) -> Result<R, Error> {
        capture::refuse_inside("use a global from the host")?;
        let _captures = self.context.captures.close();
        let _globals = self.context.globals.close();
        self.stream.context().synchronize().map_err(|error| self.explain(error, None))?;
        let mut last = None;
        for bundle in embedded::bundles()? {
            let globals = bundle.instances.as_ref().map(|instances| &instances.globals);
            let Some(global) = globals.and_then(|globals| globals.get(&header.id.into())) else {
                continue;
            };
            for image in bundle.best_images(self.target()) {
                let image = self.images.load(bundle.oxart, image)?;
                last = image.global(&global.symbol)?.map(&access).transpose()?.or(last);
            }
        }
        last.ok_or_else(|| {
            let message =
                format!("no kernel that was built for {} uses this global", self.description());
            Error::new(ErrorKind::NotFound, message)
        })
    }
}
