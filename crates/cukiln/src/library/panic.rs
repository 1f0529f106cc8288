//! How a panic on the GPU tells the host where it was, in builds with line info.
//!
//! A trap makes device memory unreadable, so the report goes to host memory that the GPU has mapped.

use std::panic::Location;
use std::sync::atomic::{AtomicU32, Ordering};

use super::fence::threadfence_system;

/// The symbol of the [`Mailbox`] in an image.
pub(crate) const MAILBOX_SYMBOL: &str = "cukiln_panic_mailbox";

/// A device variable in each image. The loader points `report` at mapped host memory.
#[repr(C)]
pub struct Mailbox {
    report: *mut Report,
    state: AtomicU32,
}

/// Starts zeroed, in host memory. Both texts end in a NUL, and are truncated if too long.
#[repr(C)]
pub(crate) struct Report {
    pub(crate) complete: u32,
    pub(crate) line: u32,
    pub(crate) column: u32,
    pub(crate) kernel: [u8; 512],
    pub(crate) file: [u8; 512],
    /// Set by a recursive function's check of the stack, with or without line info.
    pub(crate) overflowed: u32,
}

const EMPTY: u32 = 0;
const WRITING: u32 = 1;
const WRITTEN: u32 = 2;

/// Codegen calls this before each `trap`. It returns only once some thread has finished the report,
/// because the first `trap` stops every thread.
///
/// # Safety
///
/// `kernel` must end in a NUL, and the mailbox's `report` must be null or valid.
#[inline(never)]
pub unsafe fn report(mailbox: &Mailbox, kernel: *const u8, location: &Location<'_>) {
    unsafe fn copy_text(to: *mut [u8; 512], from: *const u8) {
        let mut index = 0;
        // SAFETY: `from` is read no further than its NUL, and the last byte of `to` stays one.
        unsafe {
            while index < 511 && *from.add(index) != 0 {
                to.cast::<u8>().add(index).write_volatile(*from.add(index));
                index += 1;
            }
        }
    }

    let report = mailbox.report;
    if report.is_null() {
        return;
    }
    // The writer stays in the loop, or before Volta its warp's spinning lanes could starve it.
    loop {
        match mailbox.state.compare_exchange(EMPTY, WRITING, Ordering::Relaxed, Ordering::Relaxed) {
            // SAFETY: this thread alone writes the report, and the caller vouches for the pointers.
            Ok(_) => unsafe {
                copy_text(&raw mut (*report).kernel, kernel);
                copy_text(&raw mut (*report).file, location.file_as_c_str().as_ptr().cast());
                (&raw mut (*report).line).write_volatile(location.line());
                (&raw mut (*report).column).write_volatile(location.column());
                threadfence_system();
                (&raw mut (*report).complete).write_volatile(1);
                threadfence_system();
                mailbox.state.store(WRITTEN, Ordering::Relaxed);
            },
            Err(WRITTEN) => return,
            Err(_) => {}
        }
    }
}
