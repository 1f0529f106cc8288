//! NVRTC: CUDA C++ to PTX.

use std::ffi::{CString, OsString, c_char, c_int};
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
    Ok(ptx::trim(&output).to_vec())
}
