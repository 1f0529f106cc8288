//! Asks the CUDA driver what it is and which GPUs it sees.

use std::ffi::{CStr, c_int};
use std::mem::ManuallyDrop;

use cukiln_formats::arch::ComputeCapability;
use cukiln_formats::driver::DriverVersion;
use cukiln_plumbing::report::describe;
use libloading::Library;

const CC_MAJOR: c_int = 75;
const CC_MINOR: c_int = 76;

/// A driver that is not there, or does not answer.
#[derive(Debug, thiserror::Error)]
pub enum DriverError {
    #[error("{}", describe(.0))]
    Load(libloading::Error),
    #[error("it lacks {0}")]
    Missing(&'static str),
    #[error("{0} failed with error {1}")]
    Failed(&'static str, c_int),
}

/// A loaded `libcuda`. It starts threads, so it is never unloaded.
pub struct Driver(ManuallyDrop<Library>);

impl Driver {
    pub fn open() -> Result<Self, DriverError> {
        // SAFETY: this is NVIDIA's driver, whose initialisers are sound.
        let library = unsafe { Library::new("libcuda.so.1") };
        library.map(|library| Self(ManuallyDrop::new(library))).map_err(DriverError::Load)
    }

    /// The newest CUDA release that it supports.
    pub fn version(&self) -> Result<DriverVersion, DriverError> {
        type GetVersion = unsafe extern "C" fn(*mut c_int) -> c_int;
        let mut version = 0;
        // SAFETY: the type is that of cuda.h, and the pointer is to a live number.
        unsafe { self.call("cuDriverGetVersion", |get: GetVersion| get(&mut version)) }?;
        Ok(DriverVersion::from_number(version))
    }

    /// The name and compute capability of each GPU.
    pub fn gpus(&self) -> Result<Vec<(String, ComputeCapability)>, DriverError> {
        type Init = unsafe extern "C" fn(u32) -> c_int;
        type GetCount = unsafe extern "C" fn(*mut c_int) -> c_int;
        let mut count = 0;
        // SAFETY: the types are those of cuda.h, and the pointer is to a live number.
        unsafe {
            self.call("cuInit", |init: Init| init(0))?;
            self.call("cuDeviceGetCount", |get: GetCount| get(&mut count))?;
        }
        (0..count).map(|ordinal| self.gpu(ordinal)).collect()
    }

    fn gpu(&self, ordinal: c_int) -> Result<(String, ComputeCapability), DriverError> {
        type Get = unsafe extern "C" fn(*mut c_int, c_int) -> c_int;
        type GetName = unsafe extern "C" fn(*mut u8, c_int, c_int) -> c_int;
        type GetAttribute = unsafe extern "C" fn(*mut u32, c_int, c_int) -> c_int;
        let (mut gpu, mut major, mut minor, mut name) = (0, 0, 0, [0; 256]);
        // SAFETY: the types are those of cuda.h, and the name's length is within its buffer.
        unsafe {
            self.call("cuDeviceGet", |get: Get| get(&mut gpu, ordinal))?;
            self.call("cuDeviceGetName", |get: GetName| get(name.as_mut_ptr(), 255, gpu))?;
            self.call("cuDeviceGetAttribute", |get: GetAttribute| get(&mut major, CC_MAJOR, gpu))?;
            self.call("cuDeviceGetAttribute", |get: GetAttribute| get(&mut minor, CC_MINOR, gpu))?;
        }
        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy();
        Ok((name.into_owned(), ComputeCapability::from_number(major * 10 + minor)))
    }

    /// # Safety
    /// `F` must be the type of the function `name`.
    unsafe fn call<F: Copy>(
        &self,
        name: &'static str,
        call: impl FnOnce(F) -> c_int,
    ) -> Result<(), DriverError> {
        // SAFETY: the caller vouches for the type.
        let function = unsafe { self.0.get::<F>(name) }.map_err(|_| DriverError::Missing(name))?;
        match call(*function) {
            0 => Ok(()),
            code => Err(DriverError::Failed(name, code)),
        }
    }
}
