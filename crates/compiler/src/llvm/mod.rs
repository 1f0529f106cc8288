//! Thin wrappers over LLVM's handles. All of the crate's `unsafe` is in here; `api::llvm!` says
//! what makes it sound.

mod api;
mod assumptions;
mod builder;
mod debug_info;
mod instruction;
mod machine;
mod module;
mod numbering;
mod value;

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::ffi::{CStr, CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::sync::OnceLock;

use self::api::{API, Api, Ref, llvm};
pub(crate) use self::debug_info::{DebugType, SourcePlace, TypeKind};
pub(crate) use self::instruction::{Block, Opcode, Ordering, Predicate};
pub(crate) use self::machine::Machine;
pub(crate) use self::module::Module;
pub(crate) use self::value::{Kind, Linkage, Type, Value};
use crate::Error;

const OLDEST: u32 = 21;

/// Settings that the C API reaches only through LLVM's own command line. LLVM ignores one that it
/// does not know, so `assumptions` tries each out.
const OPTIONS: [&CStr; 5] = [
    c"cukiln",
    // Shared, constant and local addresses fit one register, as they do under nvcc.
    c"-nvptx-short-ptr",
    // Loops over a register tile must unroll fully, or the tile goes to local memory.
    c"-unroll-threshold=1500",
    // A loop of unknown length is still copied only while its body is small.
    c"-unroll-partial-threshold=75",
    // The hardware's float atomic add flushes subnormals, so LLVM 23 would use a CAS loop instead.
    c"-nvptx-allow-ftz-atomics",
];

/// Proof that LLVM is loaded. A process loads one LLVM, once.
pub struct Llvm {
    path: PathBuf,
}

/// The payload with which a fatal error unwinds.
struct Fatal(String);

extern "C-unwind" fn on_fatal_error(reason: *const c_char) {
    // SAFETY: LLVM passes a C string.
    let reason = unsafe { CStr::from_ptr(reason) }.to_string_lossy().into_owned();
    resume_unwind(Box::new(Fatal(reason)));
}

/// What a caught panic, or a fatal error of LLVM's, said.
pub(crate) fn panic_message(payload: &(dyn Any + Send)) -> String {
    let fatal = payload.downcast_ref().map(|Fatal(reason)| reason);
    let owned = fatal.or(payload.downcast_ref::<String>()).map(String::as_str);
    owned.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic").to_owned()
}

impl Llvm {
    /// Loads the `libLLVM` that belongs to the rustc whose bitcode will be read.
    pub fn load(path: &Path) -> Result<Self, Error> {
        // An absolute path keeps the dynamic loader from searching.
        let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let api = Api::load(&absolute).map_err(|error| Error::LoadLlvm(path.to_owned(), error))?;
        let llvm = Self { path: path.to_owned() };
        static STARTED: OnceLock<Result<(), String>> = OnceLock::new();
        match STARTED.get_or_init(|| llvm.start(api)).clone() {
            Ok(()) => Ok(llvm),
            Err(reason) => {
                Err(Error::UnsupportedLlvm { major: llvm.major_version(), path: llvm.path, reason })
            }
        }
    }

    /// Sets the library up, and says why if cukiln would misread it.
    fn start(&self, api: Api) -> Result<(), String> {
        API.get_or_init(|| api);
        if self.major_version() < OLDEST {
            return Err("it is too old".to_owned());
        }
        llvm!(LLVMInitializeNVPTXTargetInfo());
        llvm!(LLVMInitializeNVPTXTarget());
        llvm!(LLVMInitializeNVPTXTargetMC());
        llvm!(LLVMInitializeNVPTXAsmPrinter());
        llvm!(LLVMInstallFatalErrorHandler(on_fatal_error));
        let options = OPTIONS.map(CStr::as_ptr);
        llvm!(LLVMParseCommandLineOptions(options.len() as _, options.as_ptr(), c"".as_ptr()));
        let context = Context::new(self);
        numbering::learn(&context)?;
        assumptions::check(self, &context)
    }

    /// The text IR that lets a kernel read its `byval` parameter `index` in place: the parameter's
    /// attributes, and lines for the module, which may define the metadata `!node`.
    pub(crate) fn grid_constant(
        &self,
        kernel: &str,
        index: usize,
        node: usize,
    ) -> (&'static str, String) {
        if self.major_version() > 21 {
            return (r#"readonly "nvvm.grid_constant""#, String::new());
        }
        let (kernel, position) = (crate::symbol::quoted(kernel), index + 1);
        let annotation = format!(r#"!{{ptr @{kernel}, !"grid_constant", !{{i32 {position}}}}}"#);
        ("readonly", format!("!nvvm.annotations = !{{!{node}}}\n!{node} = {annotation}\n"))
    }

    /// Such as 22.
    pub fn major_version(&self) -> u32 {
        let mut major = 0;
        llvm!(LLVMGetVersion(&mut major, null_mut(), null_mut()));
        major
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }
}

/// Owns types and constants, and collects the errors that LLVM reports.
pub(crate) struct Context {
    raw: Ref,
    errors: Box<RefCell<Vec<String>>>,
    /// After a fatal error LLVM's data may be half changed, so it is leaked and not freed.
    broken: Cell<bool>,
}

extern "C" fn on_diagnostic(diagnostic: Ref, errors: Ref) {
    const ERROR: i32 = 0;
    if llvm!(LLVMGetDiagInfoSeverity(diagnostic)) == ERROR {
        // SAFETY: this is the box that the context registered, and that it outlives.
        let errors = unsafe { &*errors.cast::<RefCell<Vec<String>>>() };
        errors.borrow_mut().push(take_message(llvm!(LLVMGetDiagInfoDescription(diagnostic))));
    }
}

impl Context {
    pub(crate) fn new(_loaded: &Llvm) -> Self {
        let (raw, errors) = (llvm!(LLVMContextCreate()), Box::<RefCell<_>>::default());
        let shared = std::ptr::from_ref(&*errors).cast_mut().cast();
        llvm!(LLVMContextSetDiagnosticHandler(raw, on_diagnostic, shared));
        // Bitcode lists every metadata kind that its context has seen. rustc uses this one only for
        // assembly, so without this, host code could change a shard's bytes.
        metadata_kind(raw, "srcloc");
        Self { raw, errors, broken: Cell::new(false) }
    }

    /// Stops keeping the names of locals and blocks. Text IR cannot be parsed after this.
    pub(crate) fn discard_local_names(&self) {
        llvm!(LLVMContextSetDiscardValueNames(self.raw, 1));
    }

    /// The id of a synchronisation scope; the empty name is the whole system.
    pub(crate) fn scope(&self, name: &str) -> u32 {
        llvm!(LLVMGetSyncScopeID(self.raw, name.as_ptr().cast(), name.len()))
    }

    /// Runs a call that returns whether it failed, and turns every way of failing into an error.
    ///
    /// LLVM would end the process on an instruction that it cannot select. Unwinding instead skips
    /// its destructors, which only leaks, as nothing of this context is used or freed afterwards.
    fn guarded(&self, step: &str, call: impl FnOnce() -> Option<String>) -> Result<(), Error> {
        let failure = catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|payload| {
            self.broken.set(true);
            Some(payload.downcast::<Fatal>().unwrap_or_else(|other| resume_unwind(other)).0)
        });
        let mut messages = self.errors.take();
        if failure.is_none() && messages.is_empty() {
            return Ok(());
        }
        messages.extend(failure.filter(|message| !message.is_empty()));
        Err(Error::Llvm { step: step.to_owned(), message: messages.join("; ") })
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if !self.broken.get() {
            llvm!(LLVMContextDispose(self.raw));
        }
    }
}

fn metadata_kind(context: Ref, name: &str) -> u32 {
    llvm!(LLVMGetMDKindIDInContext(context, name.as_ptr().cast(), name.len() as u32))
}

fn c_string(text: &str) -> CString {
    CString::new(text).expect("cukiln's own names hold no NUL")
}

/// Copies and frees a message from LLVM.
fn take_message(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    // SAFETY: LLVM's messages are C strings.
    let text = unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned();
    llvm!(LLVMDisposeMessage(message));
    text
}

/// Copies the bytes that a call returns as a pointer and, through its argument, a length.
fn copy_bytes(call: impl FnOnce(*mut usize) -> *const c_char) -> Vec<u8> {
    let mut len = 0;
    let start = call(&mut len);
    if len == 0 {
        return Vec::new();
    }
    // SAFETY: LLVM owns that many bytes there, and nothing changes them during the copy.
    unsafe { std::slice::from_raw_parts(start.cast(), len) }.to_vec()
}

fn copy_text(call: impl FnOnce(*mut usize) -> *const c_char) -> String {
    String::from_utf8_lossy(&copy_bytes(call)).into_owned()
}

/// One of LLVM's linked lists. The next item is read early, so the current one may be erased.
fn linked_list(first: Ref, next: impl Fn(Ref) -> Ref) -> impl Iterator<Item = Ref> {
    let present = |item: Ref| (!item.is_null()).then_some(item);
    std::iter::successors(present(first), move |item| present(next(*item)))
}
