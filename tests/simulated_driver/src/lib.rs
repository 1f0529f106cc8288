//! A mock of NVIDIA's driver library, with one sm_90 GPU that is the simulator.
//!
//! An unchanged test program, built for `compute_90`, loads it as `libcuda.so`. In the place of each
//! PTX module it runs the `.ll` file in `CUKILN_SIMULATED_IR` that defines the same kernels, compiled
//! by the library in `CUKILN_LLVM`. Device memory is the heap, and every operation is synchronous.
//!
//! # Safety
//!
//! Each function has the contract of its namesake in `cuda.h`.

#![allow(non_snake_case, clippy::missing_safety_doc, missing_docs)]

use std::alloc::{Layout, alloc};
use std::error::Error;
use std::ffi::{CStr, c_char};
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use cukiln_compiler::Llvm;
use cukiln_formats::inventory::Inventory;
use cukiln_formats::manifest::ImageKind;
use cukiln_io::files;
use cukiln_plumbing::report::describe;
use cukiln_simulator::Simulated;

type Status = u32;
type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const SUCCESS: Status = 0;
const INVALID_VALUE: Status = 1;
const LAUNCH_FAILED: Status = 719;
const UNKNOWN: Status = 999;

static STACK_LIMIT: AtomicUsize = AtomicUsize::new(1024);
static HAS_LAUNCHED: AtomicBool = AtomicBool::new(false);

pub struct Function {
    module: &'static Simulated,
    entry: String,
}

fn status(outcome: Outcome) -> Status {
    outcome
        .inspect_err(|error| eprintln!("simulated driver: {}", describe(&**error)))
        .map_or(UNKNOWN, |()| SUCCESS)
}

fn variable(name: &str) -> Outcome<PathBuf> {
    Ok(std::env::var_os(name).ok_or_else(|| format!("{name} is not set"))?.into())
}

fn simulate(ptx: &[u8]) -> Outcome<Simulated> {
    let entries = Inventory::read(ImageKind::Ptx, ptx)?.entries;
    for file in variable("CUKILN_SIMULATED_IR")?.read_dir()? {
        let ir = files::read_text(file?.path())?;
        if entries.keys().all(|entry| ir.contains(&format!("@{entry}("))) {
            return Ok(Simulated::new(&Llvm::load(&variable("CUKILN_LLVM")?)?, &ir)?);
        }
    }
    Err("no IR defines this image's kernels".into())
}

/// Defines functions of the driver. With no parameters, one ignores those that it is given.
macro_rules! driver {
    ($([$($name:ident)+] $parameters:tt $body:block)*) => {$($(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name $parameters -> Status {
            #[allow(unused_unsafe)]
            // SAFETY: the caller keeps the contract in `cuda.h`.
            unsafe { $body }
        }
    )+)*};
}

driver! {
    [cuInit cuDevicePrimaryCtxRelease_v2 cuCtxSetCurrent cuCtxSynchronize cuStreamSynchronize
        cuStreamWaitEvent cuEventRecord cuEventDestroy_v2 cuMemFree_v2 cuMemFreeAsync
        cuModuleUnload cuFuncSetAttribute cuStreamDestroy_v2 cuEventQuery cuEventSynchronize
        cuMemFreeHost cuThreadExchangeStreamCaptureMode] () { SUCCESS }
    [cuGetErrorString cuStreamBeginCapture_v2 cuStreamEndCapture cuGraphInstantiateWithFlags cuGraphLaunch
        cuGraphDestroy cuGraphExecDestroy cuEventElapsedTime cuOccupancyMaxActiveBlocksPerMultiprocessor
        cuLaunchKernelEx cuTensorMapEncodeTiled] () { UNKNOWN }
    [cuStreamIsCapturing] (_stream: usize, status: &mut u32) { *status = 0; SUCCESS }
    [cuDriverGetVersion] (version: &mut i32) { *version = 13_000; SUCCESS }
    [cuDeviceGetCount] (count: &mut i32) { *count = 1; SUCCESS }
    [cuDeviceGet cuFuncGetAttribute] (zero: &mut i32) { *zero = 0; SUCCESS }
    [cuDevicePrimaryCtxRetain cuCtxGetCurrent cuEventCreate cuStreamCreate] (handle: &mut usize) { *handle = 1; SUCCESS }
    [cuDeviceGetName] (name: &mut [u8; 10]) { *name = *b"simulator\0"; SUCCESS }
    [cuDeviceGetAttribute] (value: &mut i32, attribute: u32) {
        const COMPUTE_CAPABILITY_MAJOR: u32 = 75;
        *value = if attribute == COMPUTE_CAPABILITY_MAJOR { 9 } else { 0 };
        SUCCESS
    }
    [cuCtxGetLimit] (value: &mut usize) { *value = STACK_LIMIT.load(Relaxed); SUCCESS }
    [cuCtxSetLimit] (limit: u32, value: usize) {
        const STACK_SIZE: u32 = 0;
        if limit == STACK_SIZE {
            STACK_LIMIT.store(value, Relaxed);
        }
        // The heap is the host's, and as on a GPU its size is fixed once it has been used.
        if limit != STACK_SIZE && HAS_LAUNCHED.load(Relaxed) { INVALID_VALUE } else { SUCCESS }
    }

    [cuMemAlloc_v2 cuMemAllocAsync cuMemHostAlloc] (address: &mut *mut u8, len: usize) {
        let layout = Layout::from_size_align(len.max(1), 256);
        status(layout.map(|layout| *address = alloc(layout)).map_err(Box::from))
    }
    [cuMemsetD8Async] (to: *mut u8, byte: u8, len: usize) { to.write_bytes(byte, len); SUCCESS }
    [cuMemcpyAsync] (to: *mut u8, from: *const u8, len: usize) {
        to.copy_from(from, len);
        SUCCESS
    }

    [cuModuleLoadData] (module: *mut &'static Simulated, ptx: *const c_char) {
        status(simulate(CStr::from_ptr(ptx).to_bytes()).map(|it| module.write(Box::leak(it.into()))))
    }
    [cuModuleGetFunction] (function: *mut &'static Function, module: &'static Simulated, name: *const c_char) {
        let entry = CStr::from_ptr(name).to_string_lossy().into_owned();
        function.write(Box::leak(Function { module, entry }.into()));
        SUCCESS
    }
    [cuModuleGetGlobal_v2] (address: &mut *mut u8, _len: *mut usize, module: &Simulated, name: *const c_char) {
        let found = module.address(&CStr::from_ptr(name).to_string_lossy());
        status(found.map(|found| *address = found).map_err(Box::from))
    }
    [cuLaunchKernel] (
        function: &'static Function, grid_x: u32, grid_y: u32, grid_z: u32, x: u32, y: u32, z: u32,
        _shared_bytes: u32, _stream: usize, parameters: *const *const u8
    ) {
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        HAS_LAUNCHED.store(true, Relaxed);
        let _running = ONE_AT_A_TIME.lock();
        match function.module.launch(&function.entry, [[grid_x, grid_y, grid_z], [x, y, z]], parameters) {
            Ok(1..) => LAUNCH_FAILED,
            result => status(result.map(drop).map_err(Box::from)),
        }
    }
}
