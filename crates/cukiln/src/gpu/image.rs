//! An image that the driver has loaded, and its kernels.

use std::ffi::CString;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use cudarc::driver::sys::{self, CUresult};
use cudarc::driver::{DriverError, result};
use cukiln_formats::manifest::Image;
use cukiln_formats::stage::{
    Kernel, LaunchAttributes, Loading, PANIC_MAILBOX_SYMBOL, PRINT_MAILBOX_SYMBOL,
    STACK_GUARD_SYMBOL,
};

use super::capture::Relaxed;
use super::console::Console;
use super::context::Context;
use super::driver;
use super::stack::{self, Guard};
use crate::{Error, ErrorKind, LaunchConfig, Occupancy};

pub(crate) struct LoadedImage {
    context: &'static Context,
    module: sys::CUmodule,
    loading: Loading,
    stack_guard: Option<Guard>,
    console: Option<Console>,
}

// SAFETY: the driver's handles may be used from any thread that has their context bound.
unsafe impl Send for LoadedImage {}
// SAFETY: as above.
unsafe impl Sync for LoadedImage {}

fn symbol(name: &str) -> Result<CString, Error> {
    CString::new(name).map_err(Error::bad_device_code)
}

impl LoadedImage {
    pub(super) fn new(
        context: &'static Context,
        bytes: &[u8],
        image: &Image,
    ) -> Result<Arc<Self>, Error> {
        let _relaxed = Relaxed::new();
        // PTX must end in a NUL, and a cubin must be aligned.
        let mut words = vec![0u64; bytes.len() / 8 + 1];
        context.cuda.bind_to_thread()?;
        // SAFETY: `words` has room for the bytes and more; the finalizer has checked the image.
        let module = unsafe {
            words.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            result::module::load_data(words.as_ptr().cast())
        };
        let mut loaded = Self {
            context,
            module: module.map_err(|error| refused(context, image, error))?,
            loading: image.loading.clone(),
            stack_guard: None,
            console: None,
        };
        if let Some(mailbox) = loaded.global(PANIC_MAILBOX_SYMBOL)? {
            // SAFETY: a mailbox starts with the report's address, and no kernel uses it yet.
            unsafe { context.write_now(mailbox, &context.report_address()?) }?;
        }
        if let Some(mailbox) = loaded.global(PRINT_MAILBOX_SYMBOL)? {
            let ring = loaded.console.insert(Console::open(context)?).ring();
            // SAFETY: a mailbox starts with the ring's address, and no kernel uses it yet.
            unsafe { context.write_now(mailbox, &ring) }?;
        }
        let guard = loaded.global(STACK_GUARD_SYMBOL)?.zip(image.loading.stack_reserve);
        loaded.stack_guard = guard.map(|(address, reserve)| Guard::new(address, reserve));
        Ok(Arc::new(loaded))
    }

    /// `kernel` is its Rust description, if it has one.
    pub(crate) fn function(
        self: &Arc<Self>,
        entry: &str,
        kernel: Option<&Kernel>,
    ) -> Result<Function, Error> {
        let _relaxed = Relaxed::new();
        self.context.cuda.bind_to_thread()?;
        // SAFETY: the module is loaded.
        let handle = unsafe { result::module::get_function(self.module, symbol(entry)?) }?;
        let function = Function {
            handle,
            name: kernel.map_or(entry, |kernel| &kernel.name).to_owned(),
            max_threads: kernel.and_then(|kernel| Some(kernel.launch_bounds?.max_threads)),
            max_dims: kernel.map_or(3, |kernel| kernel.launch_dims),
            attributes: kernel.map(|kernel| kernel.launch).unwrap_or_default(),
            shared_memory_allowed: AtomicU32::new(0),
            stack_bytes: self.loading.stacks.get(entry).copied(),
            image: self.clone(),
        };
        function.provide_stack()?;
        Ok(function)
    }

    /// The device address of a global, if this image has it.
    pub(super) fn global(&self, name: &str) -> Result<Option<usize>, Error> {
        // Ask only for a variable that exists: compute-sanitizer reports a failed
        // `cuModuleGetGlobal` as an error.
        if !self.loading.variables.contains(name) {
            return Ok(None);
        }
        let (mut address, mut size, name) = (0, 0, symbol(name)?);
        self.context.cuda.bind_to_thread()?;
        // SAFETY: the module is loaded, and the driver writes one value to each local.
        unsafe { sys::cuModuleGetGlobal_v2(&mut address, &mut size, self.module, name.as_ptr()) }
            .result()?;
        Ok(Some(address as usize))
    }
}

impl Drop for LoadedImage {
    fn drop(&mut self) {
        // A failed context refuses every call, and frees its modules when it is destroyed.
        if self.context.cuda.synchronize().is_ok() {
            // SAFETY: no `Function` refers to the module, and none of its kernels is running.
            self.context.cuda.record_err(unsafe { result::module::unload(self.module) });
        }
    }
}

fn refused(context: &Context, image: &Image, error: DriverError) -> Error {
    let (code, gpu) = (error.0, &context.description);
    let refusal = format!("{gpu} refused the {} for {} ({code:?})", image.kind, image.arch);
    match code {
        CUresult::CUDA_ERROR_UNSUPPORTED_PTX_VERSION
        | CUresult::CUDA_ERROR_INVALID_IMAGE
        | CUresult::CUDA_ERROR_NO_BINARY_FOR_GPU => {
            let version = driver::version().unwrap_or_default();
            let advice = "update it, or build with a toolkit that is no newer";
            let message = format!("{refusal}. The driver is for CUDA {version}: {advice}");
            Error::new(ErrorKind::UnusableDriver, message)
        }
        _ => Error::new(ErrorKind::Driver, refusal),
    }
}

/// A kernel that is ready to launch.
pub(crate) struct Function {
    handle: sys::CUfunction,
    name: String,
    max_threads: Option<u32>,
    max_dims: u32,
    pub(super) attributes: LaunchAttributes,
    shared_memory_allowed: AtomicU32,
    /// The stack that it needs, if it recurses or makes indirect calls and so the driver cannot
    /// tell.
    stack_bytes: Option<u64>,
    image: Arc<LoadedImage>,
}

// SAFETY: as for `LoadedImage`.
unsafe impl Send for Function {}
// SAFETY: as for `LoadedImage`.
unsafe impl Sync for Function {}

impl Function {
    #[inline]
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    #[inline]
    pub(super) fn check(&self, config: &LaunchConfig) -> Result<(), Error> {
        config.check(&self.name, self.max_threads, self.max_dims)?;
        config.check_clusters(&self.name, self.attributes.cluster)
    }

    pub(crate) fn image(&self) -> &Arc<LoadedImage> {
        &self.image
    }

    #[inline]
    pub(super) fn may_use_globals(&self) -> bool {
        !self.image.loading.variables.is_empty()
    }

    /// The function's context must be bound.
    pub(super) fn occupancy(&self, dynamic_shared_bytes: u32) -> Result<Occupancy, Error> {
        use sys::CUfunction_attribute::*;
        self.provide_shared_memory(dynamic_shared_bytes)?;
        let handle = self.handle;
        // SAFETY: the handle is valid, and its context is bound.
        let attribute = |name| unsafe { result::function::get_function_attribute(handle, name) };
        let max_threads = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?;
        let mut blocks_by_warps = [0; 32];
        for (blocks, before) in blocks_by_warps.iter_mut().zip((0..max_threads).step_by(32)) {
            let (threads, bytes) = (max_threads.min(before + 32), dynamic_shared_bytes as usize);
            // SAFETY: as above.
            *blocks = unsafe {
                result::occupancy::max_active_block_per_multiprocessor(handle, threads, bytes)
            }? as u32;
        }
        let multiprocessors = sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;
        Ok(Occupancy {
            registers: attribute(CU_FUNC_ATTRIBUTE_NUM_REGS)? as u32,
            shared_bytes: attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)? as u32
                + dynamic_shared_bytes,
            max_threads: max_threads as u32,
            multiprocessors: self.image.context.cuda.attribute(multiprocessors)? as u32,
            blocks_by_warps,
            cluster_width: self.attributes.cluster_dim()[0],
        })
    }

    /// Raises `CU_LIMIT_STACK_SIZE` if this kernel needs more. The limit is read at each launch, as
    /// the user may have changed it through cudarc.
    #[inline]
    pub(super) fn provide_stack(&self) -> Result<(), Error> {
        let Some(bytes) = self.stack_bytes else { return Ok(()) };
        let (LoadedImage { context, stack_guard, .. }, _relaxed) = (&*self.image, Relaxed::new());
        let size = stack::raise(context, bytes as usize, &self.name)?;
        stack_guard.as_ref().map_or(Ok(()), |guard| guard.update(context, size))
    }

    /// Makes its limit allow `bytes` of dynamic shared memory. Past 48 KiB a kernel has to opt in with
    /// `cuFuncSetAttribute`.
    pub(super) fn provide_shared_memory(&self, bytes: u32) -> Result<(), Error> {
        if self.allows(bytes) { Ok(()) } else { self.allow_shared_memory(bytes) }
    }

    #[inline]
    fn allows(&self, shared_bytes: u32) -> bool {
        shared_bytes <= self.shared_memory_allowed.load(Ordering::Acquire)
    }

    /// Whether there is neither stack nor shared memory to provide.
    #[inline]
    pub(super) fn is_ready(&self, shared_bytes: u32) -> bool {
        self.stack_bytes.is_none() && self.allows(shared_bytes)
    }

    #[inline]
    pub(super) fn handle(&self) -> sys::CUfunction {
        self.handle
    }

    #[cold]
    fn allow_shared_memory(&self, bytes: u32) -> Result<(), Error> {
        use sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES as LIMIT;
        // Several `Function`s can share a handle, and none may lower another's limit.
        static RAISING: Mutex<()> = Mutex::new(());
        let _raising = RAISING.lock();
        let wanted = bytes.try_into().unwrap_or(i32::MAX);
        // SAFETY: the handle is valid, and its context is bound.
        let raised = unsafe {
            result::function::get_function_attribute(self.handle, LIMIT).and_then(|limit| {
                result::function::set_function_attribute(self.handle, LIMIT, limit.max(wanted))
            })
        };
        raised.map_err(|error| {
            let Self { name, .. } = self;
            let message = format!(
                "`{name}` cannot have {bytes} bytes of dynamic shared memory on this GPU ({:?})",
                error.0
            );
            Error::invalid(message).caused_by(error)
        })?;
        self.shared_memory_allowed.fetch_max(bytes, Ordering::Release);
        Ok(())
    }
}
