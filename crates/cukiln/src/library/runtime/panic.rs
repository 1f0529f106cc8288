//! How a thread that ends a kernel tells the host why: a panic in a build with line info, or a heap
//! that ran out.
//!
//! A trap makes device memory unreadable, so the report goes to host memory.

use std::alloc::Layout;
use std::fmt::{self, Arguments};
use std::panic::Location;
use std::process::abort;
use std::sync::atomic::Ordering::Relaxed;

use super::{Mailbox, only_on_gpu};
use crate::library::fence::threadfence_system;
use crate::library::thread::*;

/// Starts zeroed. Each text ends in a NUL, and is cut short if it is too long.
///
/// Stored images write the fields up to `overflowed`, so those must stay where they are.
#[repr(C)]
pub(crate) struct Report {
    /// Which of the other fields are written: 0 for none, or one of the constants below.
    pub(crate) kind: u32,
    pub(crate) line: u32,
    pub(crate) column: u32,
    pub(crate) kernel: [u8; 512],
    pub(crate) file: [u8; 512],
    /// Set by a recursive function's check of the stack, with or without line info.
    pub(crate) overflowed: u32,
    pub(crate) block: [u32; 3],
    pub(crate) thread: [u32; 3],
    /// The size of the allocation that failed.
    pub(crate) refused_bytes: usize,
    /// Whether `message` is all that the panic had to say.
    pub(crate) is_whole: u32,
    pub(crate) message_len: usize,
    pub(crate) message: [u8; 2048],
}

impl Report {
    /// The kernel and the place, from an image that cukiln 0.1.0 built.
    pub(crate) const PLACE: u32 = 1;
    /// Those, the block, the thread, and as much of the message as there is yet.
    pub(crate) const PANIC: u32 = 2;
    /// The kernel, the block, the thread and the size.
    pub(crate) const OUT_OF_HEAP: u32 = 3;
}

/// The mailbox's turn once the report is complete. Before, it is 0 and then the writer's number.
const WRITTEN: u64 = u64::MAX;

#[inline(never)]
fn mailbox() -> *const Mailbox<Report> {
    only_on_gpu()
}

/// The running kernel's name, with a NUL. Codegen knows it only once the caller is inlined, which
/// each function that never returns is.
#[inline(never)]
fn kernel_name() -> *const u8 {
    only_on_gpu()
}

/// For `core::panicking::panic_fmt`.
#[track_caller]
pub fn formatted(message: Arguments<'_>) -> ! {
    report_panic(kernel_name(), Location::caller(), Some(message));
    abort()
}

/// For `core::panicking::panic_nounwind_fmt`.
#[track_caller]
pub fn without_unwinding(message: Arguments<'_>, _has_no_backtrace: bool) -> ! {
    formatted(message)
}

/// For `panic!("text")` before Rust 2021.
#[track_caller]
pub fn literal(message: &str) -> ! {
    formatted(format_args!("{message}"))
}

/// For `panic_any`, whose payload has no text.
pub fn at(location: &Location<'_>) -> ! {
    report_panic(kernel_name(), location, None);
    abort()
}

/// For `alloc::alloc::handle_alloc_error`.
pub fn out_of_heap(layout: Layout) -> ! {
    report_out_of_heap(kernel_name(), layout.size());
    abort()
}

#[cold]
#[inline(never)]
fn report_panic(kernel: *const u8, location: &Location<'_>, message: Option<Arguments<'_>>) {
    write_once(kernel, |report| {
        // SAFETY: this thread alone writes the report, and the file's name ends in a NUL.
        unsafe {
            copy_text(&raw mut (*report).file, location.file_as_c_str().as_ptr().cast());
            (&raw mut (*report).line).write_volatile(location.line());
            (&raw mut (*report).column).write_volatile(location.column());
            // The place comes first, as formatting runs the user's code, which may trap.
            publish(&raw mut (*report).kind, Report::PANIC);
            let mut writer = Message { report, len: 0 };
            let is_whole = message.is_none_or(|it| fmt::write(&mut writer, it).is_ok());
            publish(&raw mut (*report).is_whole, is_whole.into());
        }
    });
}

#[cold]
#[inline(never)]
fn report_out_of_heap(kernel: *const u8, bytes: usize) {
    // SAFETY: this thread alone writes the report.
    write_once(kernel, |report| unsafe {
        (&raw mut (*report).refused_bytes).write_volatile(bytes);
        publish(&raw mut (*report).kind, Report::OUT_OF_HEAP);
    });
}

/// Lets the first thread that comes write the report. The others return only when it has finished,
/// because the first trap stops every thread.
#[inline(always)]
fn write_once(kernel: *const u8, write: impl Fn(*mut Report)) {
    // SAFETY: codegen defines the mailbox.
    let Mailbox { host: report, turn } = unsafe { &*mailbox() };
    if report.is_null() {
        return;
    }
    let block = [blockIdx_x(), blockIdx_y(), blockIdx_z()];
    let thread = [threadIdx_x(), threadIdx_y(), threadIdx_z()];
    let plane = u64::from(block[2]) * u64::from(gridDim_y()) + u64::from(block[1]);
    let rank = (thread[2] * blockDim_y() + thread[1]) * blockDim_x() + thread[0];
    let own = ((plane * u64::from(gridDim_x()) + u64::from(block[0])) << 11) + u64::from(rank) + 1;
    // The writer stays in the loop, or before Volta its warp's spinning lanes could starve it.
    loop {
        match turn.compare_exchange(0, own, Relaxed, Relaxed) {
            // SAFETY: the loader made the report, it is this thread's turn, and the name has a NUL.
            Ok(_) => unsafe {
                copy_text(&raw mut (**report).kernel, kernel);
                (&raw mut (**report).block).write_volatile(block);
                (&raw mut (**report).thread).write_volatile(thread);
                write(*report);
                turn.store(WRITTEN, Relaxed);
            },
            // A thread finds its own number if it panics again while it formats its message.
            Err(writer) if writer == WRITTEN || writer == own => return,
            Err(_) => {}
        }
    }
}

/// Writes `value` after all earlier writes, and before any later trap.
///
/// # Safety
///
/// `to` must be valid.
unsafe fn publish<T>(to: *mut T, value: T) {
    threadfence_system();
    // SAFETY: the same contract.
    unsafe { to.write_volatile(value) };
    threadfence_system();
}

/// # Safety
///
/// `to` must be valid and zeroed, and `from` must end in a NUL.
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

/// Appends to the message of a report that this thread alone writes. It fails when that is full.
struct Message {
    report: *mut Report,
    len: usize,
}

impl fmt::Write for Message {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        // SAFETY: the report is valid, and no byte is written past its message.
        unsafe {
            let message: *mut [u8] = &raw mut (*self.report).message;
            let room = message.len() - self.len;
            for byte in text.bytes().take(room) {
                message.cast::<u8>().add(self.len).write_volatile(byte);
                self.len += 1;
            }
            publish(&raw mut (*self.report).message_len, self.len);
            if text.len() <= room { Ok(()) } else { Err(fmt::Error) }
        }
    }
}
