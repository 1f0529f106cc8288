//! A GPU, through cudarc.

mod cache;
mod context;
mod driver;
mod image;
mod stack;

use std::sync::Arc;

use cudarc::driver::sys::{self, CUresult};
use cudarc::driver::{CudaSlice, CudaStream, DriverError, result};
use cukiln_formats::arch::ComputeCapability;
use cukiln_formats::descriptor::MemoryHeader;
use cukiln_formats::manifest::Image;

use self::cache::ImageCache;
use self::context::Context;
pub(crate) use self::image::{Function, LoadedImage};
use crate::embedded::{self, Found, Target};
use crate::{Error, ErrorKind, LaunchConfig};

#[derive(Clone)]
pub(crate) struct Gpu {
    context: &'static Context,
    images: &'static ImageCache,
    stream: Arc<CudaStream>,
    /// Whether a launch waits for its kernel to finish.
    blocking: bool,
}

impl Gpu {
    pub(crate) fn open(ordinal: usize) -> Result<Self, Error> {
        let stream = driver::primary_context(ordinal)?.default_stream();
        Ok(Self { blocking: true, ..Self::on_stream(stream)? })
    }

    pub(crate) fn on_stream(stream: Arc<CudaStream>) -> Result<Self, Error> {
        driver::version()?;
        let images = ImageCache::of(stream.context())?;
        Ok(Self { context: &images.context, images, stream, blocking: false })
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

    /// # Safety
    ///
    /// `parameters` must be what the entry reads, and the kernel must be safe to run on them.
    #[inline]
    pub(crate) unsafe fn launch(
        &self,
        function: &Function,
        config: LaunchConfig,
        parameters: &[*const u8],
    ) -> Result<(), Error> {
        function.check(&config)?;
        if config.is_empty() {
            return Ok(());
        }
        let LaunchConfig { grid_dim: grid, block_dim: block, shared_mem_bytes } = config;
        let failed = |error| self.explain(error, Some(function.name()));
        self.stream.context().bind_to_thread().map_err(failed)?;
        function.provide_stack().map_err(|error| self.or_earlier_failure(error))?;
        let handle = function
            .with_shared_memory(shared_mem_bytes)
            .map_err(|error| self.or_earlier_failure(error))?;
        // SAFETY: the function is of this context, the driver only reads the array, and the caller
        // vouches for what is in it.
        let status = unsafe {
            sys::cuLaunchKernel(
                handle,
                grid.0,
                grid.1,
                grid.2,
                block.0,
                block.1,
                block.2,
                shared_mem_bytes,
                self.stream.cu_stream(),
                parameters.as_ptr().cast_mut().cast(),
                std::ptr::null_mut(),
            )
        };
        status.result().map_err(failed)?;
        if self.blocking { self.synchronize(Some(function.name())) } else { Ok(()) }
    }

    pub(crate) fn set_stack_size(&self, bytes: usize) -> Result<(), Error> {
        stack::set(self.context, bytes).map_err(|error| self.or_earlier_failure(error))
    }

    /// `kernel` is the one that was just launched, if any.
    pub(crate) fn synchronize(&self, kernel: Option<&str>) -> Result<(), Error> {
        self.stream.synchronize().map_err(|error| self.explain(error, kernel))
    }

    pub(crate) fn zeros(&self, bytes: usize) -> Result<CudaSlice<u8>, Error> {
        self.stream.alloc_zeros(bytes).map_err(|error| self.explain(error, None))
    }

    /// # Safety
    ///
    /// `address` must have room for `values`.
    pub(crate) unsafe fn write<T>(&self, address: usize, values: &[T]) -> Result<(), Error> {
        // SAFETY: the caller vouches for the address, and `values` outlives the wait.
        self.copy(|stream| unsafe { result::memcpy_htod_async(address as u64, values, stream) })
    }

    /// # Safety
    ///
    /// `address` must hold `len` valid values.
    pub(crate) unsafe fn read<T>(&self, address: usize, len: usize) -> Result<Vec<T>, Error> {
        let mut values = Vec::with_capacity(len);
        let room = &mut values.spare_capacity_mut()[..len];
        // SAFETY: the caller vouches for the address, and `room` outlives the wait.
        self.copy(|stream| unsafe { result::memcpy_dtoh_async(room, address as u64, stream) })?;
        // SAFETY: the copy has initialised that many.
        unsafe { values.set_len(len) };
        Ok(values)
    }

    fn copy(
        &self,
        start: impl FnOnce(sys::CUstream) -> Result<(), DriverError>,
    ) -> Result<(), Error> {
        let bound = self.stream.context().bind_to_thread();
        let started = bound.and_then(|()| start(self.stream.cu_stream()));
        started.map_err(|error| self.explain(error, None))?;
        self.synchronize(None)
    }

    /// Calls `access` on the global in each image that has it, and gives the last result.
    pub(crate) fn with_global<R>(
        &self,
        header: &MemoryHeader,
        access: impl Fn(usize) -> Result<R, Error>,
    ) -> Result<R, Error> {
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

    /// Turns the errors that a kernel causes into messages about that kernel.
    #[cold]
    fn explain(&self, error: DriverError, kernel: Option<&str>) -> Error {
        let subject = kernel.map_or("a kernel".to_owned(), |name| format!("kernel `{name}`"));
        let code = error.0;
        let message = match code {
            _ if self.context.has_overflowed() => format!(
                "{subject} overflowed its stack; if its recursion has an end, ask for more with \
                 Device::set_stack_size"
            ),
            CUresult::CUDA_ERROR_LAUNCH_FAILED | CUresult::CUDA_ERROR_ILLEGAL_INSTRUCTION => {
                match self.context.panic_report() {
                    Some((name, place)) if name.is_empty() => {
                        format!("{subject} panicked at {place}")
                    }
                    Some((name, place)) => format!("kernel `{name}` panicked at {place}"),
                    None => format!(
                        "{subject} panicked or trapped ({code:?}); a build with line info, or \
                         CUKILN_DEVICE=cpu, shows where"
                    ),
                }
            }
            CUresult::CUDA_ERROR_ILLEGAL_ADDRESS
            | CUresult::CUDA_ERROR_MISALIGNED_ADDRESS
            | CUresult::CUDA_ERROR_INVALID_ADDRESS_SPACE
            | CUresult::CUDA_ERROR_HARDWARE_STACK_ERROR
            | CUresult::CUDA_ERROR_INVALID_PC
            | CUresult::CUDA_ERROR_ASSERT => {
                format!("{subject} faulted ({code:?}); compute-sanitizer shows where")
            }
            _ if kernel.is_some() => {
                return Error::new(ErrorKind::Driver, format!("cannot launch {subject}: {code:?}"));
            }
            _ => return error.into(),
        };
        Error::new(ErrorKind::KernelFailed, message)
    }

    /// A kernel's fault is sticky, so any later driver call may be the first to return it. This
    /// reports that fault in place of `error`, if there was one.
    #[cold]
    fn or_earlier_failure(&self, error: Error) -> Error {
        let explained = error.cause.map(|cause| self.explain(cause, None));
        explained.filter(|it| it.kind() == ErrorKind::KernelFailed).unwrap_or(error)
    }
}
