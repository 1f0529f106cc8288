//! Makes a context, and turns each way in which LLVM fails into an error.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::ffi::{c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::api::{LLVMDSError, LLVMDiagnosticInfoRef, llvm};
use super::c_data::{copy_c_string, take_message};
use super::handles::{Context, Llvm};
use crate::error::Error;

/// The payload with which a fatal error unwinds.
struct Fatal(String);

pub(super) extern "C-unwind" fn on_fatal_error(reason: *const c_char) {
    resume_unwind(Box::new(Fatal(copy_c_string(reason))));
}

/// What a caught panic, or a fatal error of LLVM's, said.
pub(crate) fn panic_message(payload: &(dyn Any + Send)) -> String {
    let fatal = payload.downcast_ref().map(|Fatal(reason)| reason);
    let owned = fatal.or(payload.downcast_ref::<String>()).map(String::as_str);
    owned.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic").to_owned()
}

extern "C" fn on_diagnostic(diagnostic: LLVMDiagnosticInfoRef, errors: *mut c_void) {
    if llvm!(LLVMGetDiagInfoSeverity(diagnostic)) == LLVMDSError {
        // SAFETY: this is the box that the context registered, and that outlives LLVM's context.
        let errors = unsafe { &*errors.cast::<RefCell<Vec<String>>>() };
        errors.borrow_mut().push(take_message(llvm!(LLVMGetDiagInfoDescription(diagnostic))));
    }
}

impl Context {
    pub(crate) fn new(_loaded: &Llvm) -> Self {
        let (raw, errors) = (llvm!(LLVMContextCreate()), Box::<RefCell<_>>::default());
        let shared = std::ptr::from_ref(&*errors).cast_mut().cast();
        llvm!(LLVMContextSetDiagnosticHandler(raw, on_diagnostic, shared));
        let context = Self { raw, errors, is_broken: Cell::new(false) };
        // Bitcode lists every metadata kind that its context has seen. rustc uses `srcloc` only for
        // `asm!`, so unless it is always listed, `asm!` in host code would change a shard's bytes.
        context.metadata_kind("srcloc");
        context
    }

    /// Stops keeping the names of locals and blocks. Text IR cannot be parsed after this.
    pub(crate) fn discard_local_names(&self) {
        llvm!(LLVMContextSetDiscardValueNames(self.raw, 1));
    }

    pub(super) fn metadata_kind(&self, name: &str) -> u32 {
        llvm!(LLVMGetMDKindIDInContext(self.raw, name.as_ptr().cast(), name.len() as u32))
    }

    /// Runs a call that returns LLVM's message if it failed, and adds the diagnostics to that.
    ///
    /// LLVM would end the process on an instruction that it cannot select. Unwinding instead skips
    /// its destructors, which only leaks, as the context then refuses all further work.
    pub(super) fn guarded(
        &self,
        step: &str,
        call: impl FnOnce() -> Option<String>,
    ) -> Result<(), Error> {
        self.require_whole();
        let failure = catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|payload| {
            self.is_broken.set(true);
            Some(payload.downcast::<Fatal>().unwrap_or_else(|other| resume_unwind(other)).0)
        });
        let mut messages = self.errors.take();
        if failure.is_none() && messages.is_empty() {
            return Ok(());
        }
        messages.extend(failure.filter(|message| !message.is_empty()));
        Err(Error::Llvm { step: step.to_owned(), message: messages.join("; ") })
    }

    pub(super) fn require_whole(&self) {
        assert!(!self.is_broken.get(), "a context was used after a fatal error of LLVM's");
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if !self.is_broken.get() {
            llvm!(LLVMContextDispose(self.raw));
        }
    }
}
