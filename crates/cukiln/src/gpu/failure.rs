//! What the driver's errors say of a kernel.

use std::ffi::CStr;

use cudarc::driver::DriverError;
use cudarc::driver::sys::CUresult;

use super::console;
use super::stream::Gpu;
use crate::library::runtime::panic::Report;
use crate::{Error, ErrorKind};

/// What a thread reported before it trapped, if any did. `subject` stands for a kernel with no name.
fn reported(report: &Report, subject: &str) -> Option<String> {
    let text = |bytes| CStr::from_bytes_until_nul(bytes).unwrap_or_default().to_string_lossy();
    let subject = match text(&report.kernel) {
        name if name.is_empty() => subject.to_owned(),
        name => format!("kernel `{name}`"),
    };
    let place = format!("{}:{}:{}", text(&report.file), report.line, report.column);
    let thread = format!("in block {:?}, thread {:?}", report.block, report.thread);
    Some(match report.kind {
        Report::PLACE => format!("{subject} panicked at {place}"),
        Report::PANIC => {
            let message = match (report.message.get(..report.message_len)?, report.is_whole) {
                ([], 1) => "(no message)".to_owned(),
                (message, 1) => String::from_utf8_lossy(message).into_owned(),
                (message, _) => format!("{}… (cut short)", String::from_utf8_lossy(message)),
            };
            format!("{subject} panicked at {place}, {thread}: {message}")
        }
        Report::OUT_OF_HEAP => format!(
            "{subject} ran out of heap {thread}, which asked for {} bytes; all threads share the \
             heap, so free more or ask for more with Device::set_heap_size",
            report.refused_bytes
        ),
        _ if report.overflowed != 0 => format!(
            "{subject} overflowed its stack; if its recursion has an end, ask for more with \
             Device::set_stack_size"
        ),
        _ => return None,
    })
}

impl Gpu {
    /// Turns the errors that a kernel causes into messages about that kernel.
    #[cold]
    pub(super) fn explain(&self, error: DriverError, kernel: Option<&str>) -> Error {
        let subject = kernel.map_or("a kernel".to_owned(), |name| format!("kernel `{name}`"));
        let code = error.0;
        let report = self.context.read_report().and_then(|it| reported(&it, &subject));
        let message = match (report, code) {
            (Some(message), _) => message,
            (_, CUresult::CUDA_ERROR_LAUNCH_FAILED | CUresult::CUDA_ERROR_ILLEGAL_INSTRUCTION) => {
                format!(
                    "{subject} panicked or trapped ({code:?}); a build with line info, or \
                 CUKILN_DEVICE=cpu, shows where and why"
                )
            }
            (
                _,
                CUresult::CUDA_ERROR_ILLEGAL_ADDRESS
                | CUresult::CUDA_ERROR_MISALIGNED_ADDRESS
                | CUresult::CUDA_ERROR_INVALID_ADDRESS_SPACE
                | CUresult::CUDA_ERROR_HARDWARE_STACK_ERROR
                | CUresult::CUDA_ERROR_INVALID_PC
                | CUresult::CUDA_ERROR_ASSERT,
            ) => format!("{subject} faulted ({code:?}); compute-sanitizer shows where"),
            _ if kernel.is_some() => {
                return Error::new(ErrorKind::Driver, format!("cannot launch {subject}: {code:?}"));
            }
            _ => return error.into(),
        };
        console::salvage(self.context);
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
