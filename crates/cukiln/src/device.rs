//! Where kernels run.

use std::fmt;
use std::sync::Arc;

use cudarc::driver::CudaStream;
use cudarc::driver::sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;
use cukiln_formats::arch::Arch;
use cukiln_formats::manifest::Image;

use crate::backend::Backend;
use crate::cpu::{self, MAX_STACK_BYTES};
use crate::environment::setting;
use crate::gpu::Gpu;
use crate::recording::Recording;
use crate::{Error, ErrorKind, Global, HostValue, embedded};

/// A GPU with one of its streams, or the CPU executor. Clones are cheap and share everything.
///
/// Work on one stream runs in order. Where two streams use one buffer, and one of them writes, the
/// later waits for the earlier.
#[derive(Clone)]
pub struct Device {
    pub(crate) backend: Backend,
    /// Set in the device that [`Self::capture`] lends.
    pub(crate) recording: Option<Arc<Recording>>,
}

impl Device {
    pub(crate) fn new(backend: Backend) -> Self {
        Self { backend, recording: None }
    }

    /// The GPU with this ordinal. Each launch waits for its kernel, and returns its error.
    ///
    /// It never falls back to the CPU.
    pub fn gpu(ordinal: usize) -> Result<Self, Error> {
        Gpu::open(ordinal).map(|gpu| Self::new(Backend::Gpu(gpu)))
    }

    /// The GPU behind a cudarc stream. Each launch is queued on the stream and returns at once. A
    /// kernel's failure comes from [`Self::synchronize`] or the next copy to the host.
    ///
    /// CUDA's per-thread stream is another in each thread, so there each launch waits for its kernel.
    pub fn from_stream(stream: Arc<CudaStream>) -> Result<Self, Error> {
        Gpu::on_stream(stream).map(|gpu| Self::new(Backend::Gpu(gpu)))
    }

    /// The same GPU with a new stream, on which launches and copies are queued and return at once.
    /// For the CPU executor it is a clone.
    pub fn new_stream(&self) -> Result<Self, Error> {
        self.refuse_recording("make a stream")?;
        self.as_gpu().map_or_else(|| Ok(self.clone()), |gpu| Self::from_stream(gpu.new_stream()?))
    }

    /// The CPU executor, which runs the same kernels on the host's cores. Each launch waits for its
    /// kernel, and each call makes a device with its own globals.
    pub fn cpu() -> Self {
        Self::new(Backend::Cpu(Arc::default()))
    }

    /// The device that `CUKILN_DEVICE` names: `gpu`, `gpu:N` or `cpu`.
    ///
    /// Unset, it is the first GPU if there is one and the program holds device code, and otherwise
    /// the CPU executor; a line on standard error says which. With `CUKILN_EXPECT_ARCH=sm_90`,
    /// anything but a GPU of that arch is an error.
    pub fn from_env() -> Result<Self, Error> {
        let expected = setting("CUKILN_EXPECT_ARCH");
        let device = match setting("CUKILN_DEVICE").as_deref() {
            Some("cpu") => Self::cpu(),
            Some("gpu") => Self::gpu(0)?,
            Some(other) => match other.strip_prefix("gpu:").map(str::parse) {
                Some(Ok(ordinal)) => Self::gpu(ordinal)?,
                _ => {
                    return Err(Error::invalid(format!(
                        "CUKILN_DEVICE is {other:?}; use gpu, gpu:N or cpu"
                    )));
                }
            },
            None if expected.is_some() => Self::gpu(0)?,
            None => Self::best_available()?,
        };
        if let Some(expected) = expected {
            let arch: Arch = expected
                .parse()
                .map_err(|error| Error::invalid(format!("CUKILN_EXPECT_ARCH: {error}")))?;
            if device.as_gpu().is_none_or(|gpu| gpu.cc() != arch.cc) {
                let message = format!("CUKILN_EXPECT_ARCH asks for {arch}, but this is {device}");
                return Err(Error::new(ErrorKind::NoGpu, message));
            }
        }
        Ok(device)
    }

    fn best_available() -> Result<Self, Error> {
        let why_not = if embedded::bundles()?.is_empty() {
            "this program was built with no device code".to_owned()
        } else {
            match Self::gpu(0) {
                Err(error) if error.kind() == ErrorKind::NoGpu => error.to_string(),
                result => return result.inspect(|gpu| eprintln!("cukiln: running on {gpu}")),
            }
        };
        eprintln!("cukiln: running on the CPU executor: {why_not}");
        Ok(Self::cpu())
    }

    /// Whether this is a GPU.
    #[inline]
    pub fn is_gpu(&self) -> bool {
        self.as_gpu().is_some()
    }

    /// The GPU's compute capability, such as `(9, 0)`.
    pub fn compute_capability(&self) -> Option<(u32, u32)> {
        self.as_gpu().map(|gpu| (gpu.cc().major(), gpu.cc().minor()))
    }

    /// How many multiprocessors it has, by which a persistent kernel sizes its grid. The CPU executor
    /// counts its cores, up to 16.
    pub fn multiprocessors(&self) -> Result<u32, Error> {
        let Some(gpu) = self.as_gpu() else { return Ok(cpu::multiprocessors()) };
        Ok(gpu.stream().context().attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as u32)
    }

    /// The GPU's cudarc stream, to allocate `CudaSlice`s or make further streams. The device that
    /// [`Self::capture`] lends has only a [recorded one](Self::recorded_stream).
    #[inline]
    pub fn stream(&self) -> Option<&Arc<CudaStream>> {
        self.as_gpu().filter(|_| self.recording.is_none()).map(Gpu::stream)
    }

    /// On a GPU that [`Self::capture`] lends, the stream on which other libraries' calls are recorded.
    ///
    /// # Safety
    ///
    /// All memory that those calls use, but for cukiln's buffers, must be valid and free of races at each
    /// replay. Nothing else may end the capture.
    pub unsafe fn recorded_stream(&self) -> Option<&Arc<CudaStream>> {
        self.as_gpu().filter(|_| self.recording.is_some()).map(Gpu::stream)
    }

    /// Waits for all that was launched on this device's stream.
    pub fn synchronize(&self) -> Result<(), Error> {
        self.refuse_recording("wait")?;
        self.as_gpu().map_or(Ok(()), |gpu| gpu.synchronize(None))
    }

    /// Gives each thread of later launches `bytes` of stack, for deep recursion. A kernel that needs
    /// more for 16 levels still gets that.
    ///
    /// On a GPU it holds for the whole CUDA context, and the driver takes that much memory for every
    /// thread that can be resident.
    pub fn set_stack_size(&self, bytes: usize) -> Result<(), Error> {
        self.refuse_recording("set the stack's size")?;
        if bytes > MAX_STACK_BYTES {
            return Err(Error::invalid(format!(
                "no GPU gives a thread {bytes} bytes of stack; the most is {MAX_STACK_BYTES}"
            )));
        }
        match &self.backend {
            Backend::Cpu(cpu) => cpu.set_stack_size(bytes),
            Backend::Gpu(gpu) => gpu.set_stack_size(bytes)?,
        }
        Ok(())
    }

    /// Sets the size of the heap that all threads of `#[heap]` kernels share, which is 8 MiB at first.
    ///
    /// On a GPU it holds for the whole CUDA context, and cannot change once such a kernel has been
    /// launched. The CPU executor uses the host's heap, and ignores it.
    pub fn set_heap_size(&self, bytes: usize) -> Result<(), Error> {
        self.refuse_recording("set the heap's size")?;
        self.as_gpu().map_or(Ok(()), |gpu| gpu.set_heap_size(bytes))
    }

    /// Sets a `#[constant]` or `#[device]` static on this device, while no kernel runs on any stream.
    pub fn set_global<G, V: Copy>(&self, global: &'static G, value: V) -> Result<(), Error>
    where
        G: Global<Value: HostValue<V>>,
    {
        self.with_global(global, |address| {
            // SAFETY: the storage holds the global's type, which is laid out as `V`.
            unsafe { self.backend.write(address, std::slice::from_ref(&value)) }
        })
        .map(drop)
    }

    /// Reads a `#[constant]` or `#[device]` static on this device, while no kernel runs on any stream.
    pub fn get_global<G, V: Copy>(&self, global: &'static G) -> Result<V, Error>
    where
        G: Global<Value: HostValue<V>>,
    {
        // SAFETY: as in `set_global`.
        Ok(self.with_global(global, |address| unsafe { self.backend.read(address, 1) })?[0])
    }

    /// Calls `access` on each copy of a global while no kernel runs, and gives the last result.
    fn with_global<R>(
        &self,
        global: &'static impl Global,
        access: impl Fn(usize) -> Result<R, Error>,
    ) -> Result<R, Error> {
        self.refuse_recording("use a global from the host")?;
        let (start, header) = (std::ptr::from_ref(global).cast(), global.header());
        if header.identified == 0 {
            return Err(Error::invalid(
                "this static lacks its #[constant] or #[device] mark".to_owned(),
            ));
        }
        match &self.backend {
            // SAFETY: a global starts with the value that its header describes.
            Backend::Cpu(cpu) => unsafe { cpu.with_global(start, header, access) },
            Backend::Gpu(gpu) => gpu.with_global(header, access),
        }
    }

    #[inline]
    pub(crate) fn as_gpu(&self) -> Option<&Gpu> {
        self.backend.as_gpu()
    }

    /// Runs `step` now, or adds it to this device's graph.
    pub(crate) fn run_on_cpu(
        &self,
        step: impl Fn() -> Result<(), Error> + Send + 'static,
    ) -> Result<(), Error> {
        let Some(recording) = &self.recording else { return step() };
        recording.add(|contents| {
            contents.cpu_steps.push(Box::new(step));
            Ok(())
        })
    }

    pub(crate) fn refuse_recording(&self, action: &str) -> Result<(), Error> {
        if self.recording.is_none() {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "a graph holds only launches and copies, so its device cannot {action}"
        )))
    }
}

/// The arch of each of this program's images that the driver has been given for `device`.
pub fn loaded_images(device: &Device) -> Result<Vec<String>, Error> {
    let images = embedded::bundles()?.iter().flat_map(|bundle| &bundle.manifest.images);
    let is_loaded = |image: &&Image| device.as_gpu().is_some_and(|gpu| gpu.has_loaded(image));
    Ok(images.filter(is_loaded).map(|image| image.arch.to_string()).collect())
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.as_gpu() {
            Some(gpu) => f.write_str(gpu.description()),
            None => f.write_str("the CPU executor"),
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
