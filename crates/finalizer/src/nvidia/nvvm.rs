//! libNVVM: NVVM IR and libdevice to LTO IR.

use std::ffi::{c_char, c_int};
use std::path::Path;

use super::{Arguments, Handle, Library, Session, Status};
use crate::{Error, Tool};

type Create = unsafe extern "C" fn(*mut Handle) -> Status;
type AddModule = unsafe extern "C" fn(Handle, *const u8, usize, *const c_char) -> Status;
type Compile = unsafe extern "C" fn(Handle, c_int, *const *const c_char) -> Status;

/// Compiles `module`. libNVVM's verifier is not run, as it rejects valid atomics.
pub fn compile(
    nvvm: &Path,
    libdevice: &[u8],
    module: &[u8],
    options: &[String],
) -> Result<Vec<u8>, Error> {
    let library = Library::open(Tool::Nvvm, nvvm)?;
    let arguments = Arguments::new(options)?;
    let Arguments { pointers, .. } = &arguments;
    // SAFETY: the types are those of nvvm.h. The options and modules outlive the session, and
    // each length is that of its buffer.
    unsafe {
        let mut program = Session::new(&library, "nvvmDestroyProgram", "nvvmGetProgramLog")?;
        let created = library.function::<Create>("nvvmCreateProgram")?(&mut program.handle);
        program.check(created)?;
        let add: AddModule = library.function("nvvmAddModuleToProgram")?;
        for (name, bytes) in [(c"libdevice", libdevice), (c"module", module)] {
            program.check(add(program.handle, bytes.as_ptr(), bytes.len(), name.as_ptr()))?;
        }
        let compile: Compile = library.function("nvvmCompileProgram")?;
        program.check(compile(program.handle, pointers.len() as c_int, pointers.as_ptr()))?;
        program.output("nvvmGetCompiledResult")
    }
}
