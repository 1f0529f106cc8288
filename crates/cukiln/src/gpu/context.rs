//! What cukiln keeps for each CUDA context.
//!
//! It lasts as long as the process: a queued launch or a captured graph can outlive every `Device`,
//! and still needs its image and that image's globals.

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cudarc::driver::{CudaContext, result, sys};
use cukiln_formats::arch::{Arch, ComputeCapability};
use cukiln_formats::bundle;
use cukiln_formats::manifest::Image;

use super::LoadedImage;
use crate::Error;
use crate::library::panic::Report;

pub(super) struct Context {
    pub(super) cuda: Arc<CudaContext>,
    pub(super) cc: ComputeCapability,
    pub(super) description: String,
    /// By the address of their manifest entry.
    images: Mutex<BTreeMap<usize, Arc<LoadedImage>>>,
    /// The address of the panic report, once an image with line info or recursion has needed one.
    report: Mutex<Option<usize>>,
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Context {
    pub(super) fn of(cuda: &Arc<CudaContext>) -> Result<&'static Self, Error> {
        static CONTEXTS: Mutex<Vec<&Context>> = Mutex::new(Vec::new());
        let mut contexts = lock(&CONTEXTS);
        if let Some(known) = contexts.iter().find(|known| known.cuda.cu_ctx() == cuda.cu_ctx()) {
            return Ok(known);
        }
        let (major, minor) = cuda.compute_capability()?;
        let cc = ComputeCapability::from_number((major * 10 + minor) as u32);
        let description = format!("GPU {} ({}, {})", cuda.ordinal(), cuda.name()?, Arch::real(cc));
        let (images, report) = Default::default();
        let context =
            Box::leak(Box::new(Self { cuda: cuda.clone(), cc, description, images, report }));
        contexts.push(context);
        Ok(context)
    }

    /// Loads an image of this program, once.
    pub(super) fn embedded_image(
        &'static self,
        oxart: &[u8],
        image: &Image,
    ) -> Result<Arc<LoadedImage>, Error> {
        let (mut images, key) = (lock(&self.images), std::ptr::from_ref(image).addr());
        if let Some(loaded) = images.get(&key) {
            return Ok(loaded.clone());
        }
        let bytes = bundle::payload(oxart, image).map_err(Error::bad_device_code)?;
        Ok(images.entry(key).or_insert(LoadedImage::new(self, bytes, image)?).clone())
    }

    pub(super) fn has_loaded(&self, image: &Image) -> bool {
        lock(&self.images).contains_key(&std::ptr::from_ref(image).addr())
    }

    /// Where kernels report a panic. With unified addressing the GPU uses the host's address.
    pub(super) fn report_address(&self) -> Result<usize, Error> {
        let mut report = lock(&self.report);
        if let Some(address) = *report {
            return Ok(address);
        }
        // SAFETY: the allocation is fresh, of that size, and never freed.
        let address = unsafe {
            let memory = result::malloc_host(size_of::<Report>(), sys::CU_MEMHOSTALLOC_DEVICEMAP)?;
            memory.cast::<Report>().write_bytes(0, 1);
            memory as usize
        };
        Ok(*report.insert(address))
    }

    /// Call it once the context has failed.
    fn read_report(&self) -> Option<Report> {
        // SAFETY: the memory is ours and initialised, and no kernel runs any more.
        Some(unsafe { ((*lock(&self.report))? as *const Report).read_volatile() })
    }

    /// Whether the context failed because a kernel ran out of stack.
    pub(super) fn has_overflowed(&self) -> bool {
        self.read_report().is_some_and(|report| report.overflowed != 0)
    }

    /// The kernel and the place of a reported panic. Call it once the context has failed.
    pub(super) fn panic_report(&self) -> Option<(String, String)> {
        let report = self.read_report()?;
        let text = |bytes| CStr::from_bytes_until_nul(bytes).unwrap_or_default().to_string_lossy();
        let place = format!("{}:{}:{}", text(&report.file), report.line, report.column);
        (report.complete != 0).then(|| (text(&report.kernel).into_owned(), place))
    }
}
