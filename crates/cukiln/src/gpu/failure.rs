//! What the driver's errors say of a kernel.

use cudarc::driver::DriverError;
use cudarc::driver::sys::CUresult;

use super::stream::Gpu;
use crate::{Error, ErrorKind};

impl Gpu {
    /// Turns the errors that a kernel causes into messages about that kernel.
    #[cold]
    pub(super) fn explain(&self, error: DriverError, kernel: Option<&str>) -> Error {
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
    pub(super) fn or_earlier_failure(&self, error: Error) -> Error {
        let explained = error.cause.map(|cause| self.explain(cause, None));
        explained.filter(|it| it.kind() == ErrorKind::KernelFailed).unwrap_or(error)
    }
}
