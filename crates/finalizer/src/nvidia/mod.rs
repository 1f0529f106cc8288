//! Thin wrappers over NVIDIA's C libraries and assembler. All of this crate's `unsafe` is here.

mod jit_link;
mod nvrtc;
mod nvvm;
mod ptxas;

use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::ptr;

use cukiln_plumbing::report::describe;
pub use jit_link::{Input, JitLink};
pub use nvrtc::compile as compile_cuda;
pub use nvvm::compile as compile_ir;
pub use ptxas::assemble;

use crate::{Error, Tool};

type Handle = *mut c_void;
type Status = c_int;
type Destroy = unsafe extern "C" fn(*mut Handle) -> Status;

/// What ptxas or nvJitLink made.
pub struct Output {
    pub bytes: Vec<u8>,
    /// Its warnings and notes, a line each.
    pub log: String,
}

/// PTX with a fixed timestamp on each `.file` directive. Without one, ptxas looks for that file and
/// writes its modification time into the cubin.
fn with_fixed_times(ptx: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(ptx.len() + 1);
    for line in ptx.split_inclusive(|byte| *byte == b'\n') {
        let text = line.trim_ascii();
        if text.starts_with(b".file") && text.ends_with(b"\"") {
            out.extend([text, b", 1, 0\n"].concat());
        } else {
            out.extend(line);
        }
    }
    out
}

/// A shared library that is never unloaded: NVIDIA's libraries register exit handlers, and are slow
/// to load again.
struct Library {
    tool: Tool,
    path: PathBuf,
    library: std::mem::ManuallyDrop<libloading::Library>,
}

impl Library {
    fn open(tool: Tool, path: &Path) -> Result<Self, Error> {
        // `dlopen` would search the library path for a name with no `/` in it.
        let file = Path::new(".").join(path);
        // SAFETY: the caller names one of NVIDIA's libraries, whose initialisers are sound.
        let library = unsafe { libloading::Library::new(&file) }
            .map_err(|error| Error::ToolUnusable(tool, path.to_owned(), describe(&error)))?;
        Ok(Self { tool, path: path.to_owned(), library: std::mem::ManuallyDrop::new(library) })
    }

    /// # Safety
    /// `F` must be the type of the function `name`.
    unsafe fn function<F: Copy>(&self, name: &str) -> Result<F, Error> {
        // SAFETY: the caller vouches for the type, and the library is never unloaded.
        let symbol = unsafe { self.library.get::<F>(name) };
        let unusable = |error| Error::ToolUnusable(self.tool, self.path.clone(), describe(&error));
        symbol.map(|symbol| *symbol).map_err(unusable)
    }
}

/// An `nvrtcProgram`, `nvvmProgram` or `nvJitLinkHandle`. All three are created, queried and
/// destroyed in the same way.
struct Session<'a> {
    library: &'a Library,
    handle: Handle,
    destroy: Destroy,
    log: &'static str,
}

impl<'a> Session<'a> {
    /// A session whose `handle` the caller then has the library fill in.
    ///
    /// # Safety
    /// `destroy` must name a [`Destroy`], and `log` an output as [`Self::output`] asks.
    unsafe fn new(library: &'a Library, destroy: &str, log: &'static str) -> Result<Self, Error> {
        // SAFETY: the caller vouches for the type.
        let destroy = unsafe { library.function(destroy) }?;
        Ok(Self { library, handle: ptr::null_mut(), destroy, log })
    }

    /// Turns a failure into an error that quotes the log.
    fn check(&self, code: Status) -> Result<(), Error> {
        if code == 0 {
            return Ok(());
        }
        // SAFETY: `new` was told that `log` names an output.
        let log = (!self.handle.is_null()).then(|| unsafe { self.output(self.log) }.ok()).flatten();
        let log = String::from_utf8_lossy(&log.unwrap_or_default()).replace('\0', "");
        Err(Error::ToolFailed { tool: self.library.tool, code, log: log.trim_end().to_owned() })
    }

    /// # Safety
    /// `name` must copy an output to a buffer, and `name` + `Size` must tell how long it is.
    unsafe fn output(&self, name: &str) -> Result<Vec<u8>, Error> {
        type Size = unsafe extern "C" fn(Handle, *mut usize) -> Status;
        type Copy = unsafe extern "C" fn(Handle, *mut u8) -> Status;
        let check = |code| match code {
            0 => Ok(()),
            _ => {
                Err(Error::ToolFailed { tool: self.library.tool, code, log: format!("in {name}") })
            }
        };
        // SAFETY: the caller vouches for the types. The buffer has the size that the library asks
        // for, and one more byte because some sizes leave out the NUL that is written.
        unsafe {
            let mut len = 0;
            check(self.library.function::<Size>(&format!("{name}Size"))?(self.handle, &mut len))?;
            let mut bytes = vec![0; len + 1];
            check(self.library.function::<Copy>(name)?(self.handle, bytes.as_mut_ptr()))?;
            bytes.truncate(len);
            Ok(bytes)
        }
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        if !self.handle.is_null() {
            // SAFETY: the library made this handle, and nothing uses it after this.
            unsafe { (self.destroy)(&mut self.handle) };
        }
    }
}

/// Options as the array of C strings that each library takes.
struct Arguments {
    _strings: Vec<CString>,
    pointers: Vec<*const c_char>,
}

impl Arguments {
    fn new(options: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Self, Error> {
        let strings: Vec<_> = options.into_iter().map(c_string).collect::<Result<_, _>>()?;
        Ok(Self {
            pointers: strings.iter().map(|string| string.as_ptr()).collect(),
            _strings: strings,
        })
    }
}

fn c_string(text: impl AsRef<OsStr>) -> Result<CString, Error> {
    CString::new(text.as_ref().as_bytes()).map_err(|_| Error::Nul(text.as_ref().into()))
}

/// The file that the system's loader takes for `soname`, found through a symbol that it defines.
pub fn resolve(soname: &str, symbol: &CStr) -> Option<PathBuf> {
    /// glibc's `Dl_info`.
    #[repr(C)]
    struct Info {
        file: *const c_char,
        rest: [usize; 3],
    }
    unsafe extern "C" {
        fn dladdr(address: *const c_void, info: *mut Info) -> c_int;
    }

    let mut info = Info { file: ptr::null(), rest: [0; 3] };
    // SAFETY: the name is one of NVIDIA's libraries, the symbol is only an address, and `dladdr`
    // gives a string that lives as long as the library, which is never unloaded.
    let file = unsafe {
        let library = std::mem::ManuallyDrop::new(libloading::Library::new(soname).ok()?);
        let address = *library.get::<*const c_void>(symbol).ok()?;
        (dladdr(address, &mut info) != 0).then(|| CStr::from_ptr(info.file))?
    };
    Some(OsStr::from_bytes(file.to_bytes()).into())
}
