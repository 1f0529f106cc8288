//! The crate's one error type.

use std::fmt;

use cudarc::driver::DriverError;

/// What went wrong, broadly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is no NVIDIA driver, or it has no such GPU.
    NoGpu,
    /// The driver is a stub, or is too old for cukiln or for the program's images.
    UnusableDriver,
    /// The program holds no device code that this GPU can run for the kernel.
    NoImage,
    /// There is no module, kernel or global of that name, or there are several.
    NotFound,
    /// A launch configuration, an argument or a setting is not valid.
    InvalidInput,
    /// A kernel panicked or faulted, or the CPU executor found a race in it. On a GPU, the process
    /// cannot use that GPU again.
    KernelFailed,
    /// The CPU executor cannot do this.
    Unsupported,
    /// Device code could not be read, or could not be finalized at load time.
    BadDeviceCode,
    /// The driver reported some other error.
    Driver,
}

/// An error from a device, a buffer or a launch.
///
/// `Debug` prints the message too, so that it reads well when `main` returns it.
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    /// The driver's error code. CUDA's errors are sticky, so it may come from an earlier kernel.
    pub(crate) cause: Option<DriverError>,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), cause: None }
    }

    #[cold]
    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }

    pub(crate) fn caused_by(self, cause: DriverError) -> Self {
        Self { cause: Some(cause), ..self }
    }

    pub(crate) fn bad_device_code(error: impl std::error::Error) -> Self {
        Self::new(ErrorKind::BadDeviceCode, cukiln_plumbing::report::describe(&error))
    }

    /// What went wrong, broadly.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

impl From<DriverError> for Error {
    fn from(error: DriverError) -> Self {
        Self::new(ErrorKind::Driver, format!("the CUDA driver reported {:?}", error.0))
            .caused_by(error)
    }
}
