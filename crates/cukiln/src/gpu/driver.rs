//! Checks the driver before cudarc calls it, because cudarc panics on a missing library or function.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, Mutex};

use cudarc::driver::sys::{self, CUresult};
use cudarc::driver::{CudaContext, CudaEvent, DriverError};
use cukiln_formats::driver::DriverVersion;
use libloading::Library;

use crate::lock::lock;
use crate::{Error, ErrorKind};

/// Every driver function that cukiln calls, itself or through cudarc.
const FUNCTIONS: &str = "cuDriverGetVersion cuInit cuGetErrorString cuDeviceGet cuDeviceGetCount \
    cuDeviceGetName cuDeviceGetAttribute cuDevicePrimaryCtxRetain cuDevicePrimaryCtxRelease_v2 \
    cuCtxGetCurrent cuCtxSetCurrent cuCtxSynchronize cuCtxGetLimit cuCtxSetLimit cuStreamCreate \
    cuStreamDestroy_v2 cuStreamSynchronize cuStreamWaitEvent cuStreamIsCapturing \
    cuStreamBeginCapture_v2 cuStreamEndCapture cuThreadExchangeStreamCaptureMode cuEventCreate \
    cuEventRecord cuEventQuery cuEventSynchronize cuEventElapsedTime cuEventDestroy_v2 \
    cuMemAlloc_v2 cuMemAllocAsync cuMemFree_v2 cuMemFreeAsync cuMemHostAlloc cuMemFreeHost \
    cuMemsetD8Async cuMemcpyAsync cuModuleLoadData cuModuleUnload cuModuleGetFunction \
    cuModuleGetGlobal_v2 cuFuncGetAttribute cuFuncSetAttribute cuLaunchKernel cuLaunchKernelEx \
    cuTensorMapEncodeTiled \
    cuOccupancyMaxActiveBlocksPerMultiprocessor cuGraphInstantiateWithFlags cuGraphLaunch \
    cuGraphDestroy cuGraphExecDestroy";

/// cudarc has a loader of its own only if no other crate asks it to link the driver. This one tries
/// the same names. The driver starts threads, so it is never unloaded.
static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| {
    // SAFETY: loading NVIDIA's driver library runs only its own initialisers.
    ["libcuda.so", "libcuda.so.1"].iter().find_map(|name| unsafe { Library::new(*name) }.ok())
});

/// The milliseconds between two events that have happened. cudarc's own call needs a driver for
/// CUDA 12.8.
pub(super) fn elapsed_milliseconds(start: &CudaEvent, end: &CudaEvent) -> Result<f32, DriverError> {
    type Elapsed = unsafe extern "C" fn(*mut f32, sys::CUevent, sys::CUevent) -> CUresult;
    let mut milliseconds = 0.0;
    // SAFETY: that is the function's type, and the events are alive.
    unsafe {
        let function =
            LIBRARY.as_ref().and_then(|it| it.get::<Elapsed>(b"cuEventElapsedTime").ok());
        function.expect("`inspect` found it")(&mut milliseconds, start.cu_event(), end.cu_event())
            .result()?;
    }
    Ok(milliseconds)
}

/// The CUDA version of a usable driver, such as `13.0`.
pub fn version() -> Result<&'static str, Error> {
    static VERSION: LazyLock<Result<String, Error>> = LazyLock::new(inspect);
    VERSION.as_deref().map_err(Error::clone)
}

fn inspect() -> Result<String, Error> {
    let library = LIBRARY
        .as_ref()
        .ok_or_else(|| Error::new(ErrorKind::NoGpu, "there is no NVIDIA driver (libcuda.so.1)"))?;
    // SAFETY: the symbol is only looked up.
    let has = |name: &str| unsafe { library.get::<*const ()>(name.as_bytes()) }.is_ok();
    let unusable = |problem: String| {
        let oldest = DriverVersion::OLDEST;
        let message =
            format!("the NVIDIA driver {problem}; cukiln needs one for CUDA {oldest} or later");
        Error::new(ErrorKind::UnusableDriver, message)
    };

    let mut number = 0;
    // SAFETY: the function is there, and writes one int.
    let answered = has("cuDriverGetVersion")
        && unsafe { sys::cuDriverGetVersion(&mut number) }.result().is_ok();
    let version = DriverVersion::from_number(number);
    if answered && version < DriverVersion::OLDEST {
        return Err(unusable(format!("is for CUDA {version}")));
    }
    if let Some(missing) = FUNCTIONS.split_whitespace().find(|name| !has(name)) {
        return Err(unusable(format!("is a stub or too old: it lacks {missing}")));
    }
    // SAFETY: the function is there, and takes only flags.
    match unsafe { sys::cuInit(0) } {
        CUresult::CUDA_SUCCESS => Ok(version.to_string()),
        CUresult::CUDA_ERROR_NO_DEVICE => {
            Err(Error::new(ErrorKind::NoGpu, "the NVIDIA driver finds no GPU"))
        }
        code => Err(unusable(format!("did not start ({code:?})"))),
    }
}

/// The GPU's one `CudaContext`, so that a buffer works with every `Device` of that ordinal.
pub(super) fn primary_context(ordinal: usize) -> Result<Arc<CudaContext>, Error> {
    static CONTEXTS: Mutex<BTreeMap<usize, Arc<CudaContext>>> = Mutex::new(BTreeMap::new());
    version()?;
    let mut contexts = lock(&CONTEXTS);
    if let Some(context) = contexts.get(&ordinal) {
        return Ok(context.clone());
    }
    let count = CudaContext::device_count()?;
    if ordinal >= count as usize {
        let message = format!("there is no GPU {ordinal}: the NVIDIA driver finds {count}");
        return Err(Error::new(ErrorKind::NoGpu, message));
    }
    Ok(contexts.entry(ordinal).or_insert(CudaContext::new(ordinal)?).clone())
}
