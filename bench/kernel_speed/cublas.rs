//! The one cuBLAS call that the tensor-core GEMM is compared with.

use std::ffi::{c_int, c_void};

use cukiln::cudarc::driver::CudaStream;
use libloading::Library;

use crate::Result;

type Pointer = *mut c_void;
type GemmEx = unsafe extern "C" fn(
    Pointer,
    c_int,
    c_int,
    c_int,
    c_int,
    c_int,
    *const f32,
    Pointer,
    c_int,
    c_int,
    Pointer,
    c_int,
    c_int,
    *const f32,
    Pointer,
    c_int,
    c_int,
    c_int,
    c_int,
) -> c_int;

pub struct Cublas {
    handle: Pointer,
    gemm: GemmEx,
    _library: Library,
}

fn check(status: c_int) -> Result {
    if status == 0 { Ok(()) } else { Err(format!("cuBLAS failed with status {status}").into()) }
}

impl Cublas {
    pub fn on(stream: &CudaStream) -> Result<Self> {
        // SAFETY: these are the library's documented signatures, and it stays loaded.
        unsafe {
            let library = Library::new("libcublas.so.13")?;
            let mut handle = std::ptr::null_mut();
            check(library
                .get::<unsafe extern "C" fn(*mut Pointer) -> c_int>("cublasCreate_v2")?(
                &mut handle,
            ))?;
            let set_stream = library
                .get::<unsafe extern "C" fn(Pointer, Pointer) -> c_int>("cublasSetStream_v2")?;
            check(set_stream(handle, stream.cu_stream().cast()))?;
            Ok(Self { handle, gemm: *library.get("cublasGemmEx")?, _library: library })
        }
    }

    /// `c = a × b` for `bf16` `a` by rows and `b` by columns, and `f32` `c` by rows.
    ///
    /// # Safety
    ///
    /// Each must be a square matrix of that side on the stream's device.
    pub unsafe fn gemm(&self, side: c_int, [a, b, c]: [Pointer; 3]) -> Result {
        const PLAIN: c_int = 0;
        const TRANSPOSED: c_int = 1;
        const F32: c_int = 0;
        const BF16: c_int = 14;
        const COMPUTE_F32: c_int = 68;
        const ANY_ALGORITHM: c_int = -1;
        // SAFETY: the caller vouches for the matrices. cuBLAS is by columns, so it computes cᵀ.
        check(unsafe {
            (self.gemm)(
                self.handle,
                TRANSPOSED,
                PLAIN,
                side,
                side,
                side,
                &1.0,
                b,
                BF16,
                side,
                a,
                BF16,
                side,
                &0.0,
                c,
                F32,
                side,
                COMPUTE_F32,
                ANY_ALGORITHM,
            )
        })
    }
}
