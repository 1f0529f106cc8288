//! NVRTC: CUDA C++ to PTX.

use std::ffi::{CString, OsString, c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::null;

use cukiln_formats::module::Module;
use cukiln_formats::ptx;

use super::{Arguments, Handle, Library, Session, Status, c_string};
use crate::{Error, Tool};

type Strings = *const *const c_char;
type Version = unsafe extern "C" fn(*mut c_int, *mut c_int) -> Status;
type Create = unsafe extern "C" fn(
    *mut Handle,
    *const c_char,
    *const c_char,
    c_int,
    Strings,
    Strings,
) -> Status;
type Compile = unsafe extern "C" fn(Handle, c_int, Strings) -> Status;

/// Compiles `module`. Its headers are read from its own folder and from the `-I` options.
pub fn compile(nvrtc: &Path, module: &Module, options: &[OsString]) -> Result<Vec<u8>, Error> {
    let library = Library::open(Tool::Nvrtc, nvrtc)?;
    let source = CString::new(&*module.bytes).map_err(|_| Error::Nul(module.path.clone()))?;
    let name = c_string(&module.path)?;
    let arguments = Arguments::new(options)?;
    let Arguments { pointers, .. } = &arguments;
    // SAFETY: the types are those of nvrtc.h. The strings outlive the session, and there are no
    // in-memory headers, so their arrays may be null.
    let output = unsafe {
        let (mut major, mut minor) = (0, 0);
        library.function::<Version>("nvrtcVersion")?(&mut major, &mut minor);
        // NVRTC opens its builtins library by bare name, which works only if that is installed or
        // already loaded, so load it first.
        let builtins = nvrtc.with_file_name(format!("libnvrtc-builtins.so.{major}.{minor}"));
        Library::open(Tool::Nvrtc, &builtins)?;

        let mut program = Session::new(&library, "nvrtcDestroyProgram", "nvrtcGetProgramLog")?;
        let create: Create = library.function("nvrtcCreateProgram")?;
        let created =
            create(&mut program.handle, source.as_ptr(), name.as_ptr(), 0, null(), null());
        program.check(created)?;
        let compile: Compile = library.function("nvrtcCompileProgram")?;
        program.check(compile(program.handle, pointers.len() as c_int, pointers.as_ptr()))?;
        program.output("nvrtcGetPTX")?
    };
    Ok(with_relative_files(ptx::trim(&output)))
}

/// Removes the working directory that NVRTC puts before each `.file` path, so that the PTX is the
/// same wherever it is built.
fn with_relative_files(ptx: &[u8]) -> Vec<u8> {
    let directory = std::env::current_dir().unwrap_or_default().join("");
    let prefix = [b"\"", directory.as_os_str().as_bytes()].concat();
    let mut out = Vec::with_capacity(ptx.len());
    for line in ptx.split_inclusive(|byte| *byte == b'\n') {
        let is_file = line.trim_ascii_start().starts_with(b".file");
        match is_file.then(|| line.windows(prefix.len()).position(|at| at == prefix)).flatten() {
            Some(quote) => out.extend([&line[..=quote], &line[quote + prefix.len()..]].concat()),
            None => out.extend(line),
        }
    }
    out
}
