//! The stack of kernels that recurse or call through a pointer, which the driver cannot size.

use std::mem::offset_of;
use std::sync::Mutex;

use cudarc::driver::sys::CUlimit::CU_LIMIT_STACK_SIZE;

use super::context::Context;
use crate::library::runtime::panic::Report;
use crate::lock::lock;
use crate::{Error, ErrorKind};

/// Held from reading a context's limit to setting it, so that no launch lowers another's.
static LIMITS: Mutex<()> = Mutex::new(());

pub(super) fn set(context: &Context, bytes: usize) -> Result<(), Error> {
    let _limits = lock(&LIMITS);
    set_limit(context, bytes, "each thread")
}

/// Makes the stack at least `bytes` for `kernel`, and returns its size.
pub(super) fn raise(context: &Context, bytes: usize, kernel: &str) -> Result<usize, Error> {
    let _limits = lock(&LIMITS);
    let size = context.cuda.get_limit(CU_LIMIT_STACK_SIZE)?;
    if size < bytes {
        set_limit(context, bytes, &format!("each thread of `{kernel}`"))?;
    }
    Ok(size.max(bytes))
}

fn set_limit(context: &Context, bytes: usize, whom: &str) -> Result<(), Error> {
    context.cuda.set_limit(CU_LIMIT_STACK_SIZE, bytes).map_err(|error| {
        let (gpu, code) = (&context.description, error.0);
        let message = format!("{gpu} cannot give {whom} {bytes} bytes of stack ({code:?})");
        Error::new(ErrorKind::Driver, message).caused_by(error)
    })
}

/// The layout of [`cukiln_formats::stage::STACK_GUARD_SYMBOL`].
#[repr(C)]
struct GuardVariable {
    overflowed: usize,
    /// The stack pointer at the start of the kernel, which each entry stores.
    top: u32,
    room: u32,
}

/// Tells an image's recursive functions how much stack they may use.
pub(super) struct Guard {
    address: usize,
    reserve: u64,
    /// The stack size that was last written to the image's guard variable.
    size: Mutex<Option<usize>>,
}

impl Guard {
    pub(super) fn new(address: usize, reserve: u64) -> Self {
        Self { address, reserve, size: Mutex::new(None) }
    }

    pub(super) fn update(&self, context: &Context, size: usize) -> Result<(), Error> {
        let mut known = lock(&self.size);
        if *known == Some(size) {
            return Ok(());
        }
        let overflowed = context.report_address()? + offset_of!(Report, overflowed);
        let room = (size as u64).saturating_sub(self.reserve) as u32;
        // SAFETY: the variable has these fields, and a running kernel may read either value of each.
        unsafe {
            context.write_now(self.address + offset_of!(GuardVariable, overflowed), &overflowed)?;
            context.write_now(self.address + offset_of!(GuardVariable, room), &room)?;
        }
        *known = Some(size);
        Ok(())
    }
}
