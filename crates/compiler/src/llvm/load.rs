//! Loads and starts the library.

use std::ffi::CStr;
use std::path::Path;
use std::ptr::null_mut;
use std::sync::OnceLock;

use super::api::{API, Api, llvm};
use super::context::on_fatal_error;
use super::handles::{Context, Llvm};
use super::text::quoted;
use super::{assumptions, numbering};
use crate::error::Error;

const OLDEST: u32 = 21;

/// Settings that the C API reaches only through LLVM's own command line. LLVM ignores one that it
/// does not know, so `assumptions` tries each out.
const OPTIONS: [&CStr; 6] = [
    c"cukiln",
    // Shared, constant and local addresses fit one register, as they do under nvcc.
    c"-nvptx-short-ptr",
    // Loops over a register tile must unroll fully, or the tile goes to local memory.
    c"-unroll-threshold=2500",
    // A loop with an unknown trip count is unrolled only if its body is small.
    c"-unroll-partial-threshold=75",
    // LLVM 22 would check a strided loop's last index ahead of it, at the cost of two 64-bit divisions.
    c"-indvars-predicate-loop-traps=false",
    // The hardware's float atomic add flushes subnormals, so LLVM 23 would use a CAS loop instead.
    c"-nvptx-allow-ftz-atomics",
];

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
        let (kernel, position) = (quoted(kernel), index + 1);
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
