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

#[cfg(test)]
mod tests {
    use cukiln_formats::manifest::ImageKind;
    use cukiln_formats::module::{Language, Module};

    use super::*;
    use crate::{Link, Toolkit, finalize};

    /// This is a unit test because no public function returns LTO IR.
    #[test]
    fn lto_ir_is_an_input_too() {
        let ir = r#"target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"
            target triple = "nvptx64-nvidia-cuda"
            @llvm.used = appending global [1 x i8*] [i8* bitcast (void ()* @k to i8*)], section "llvm.metadata"
            define void @k() { ret void }
            !nvvm.annotations = !{!0}
            !nvvmir.version = !{!1}
            !0 = !{void ()* @k, !"kernel", i32 1}
            !1 = !{i32 2, i32 0}"#;
        let toolkit = Toolkit::from_root(cukiln_toolkit::for_test("13.0"));
        let [nvvm, libdevice] = [Tool::Nvvm, Tool::Libdevice].map(|it| toolkit.locate(it).unwrap());
        let options = ["-arch=compute_90", "-gen-lto"].map(String::from);
        let module = Module {
            path: "k.ltoir".into(),
            language: Language::Compiled(ImageKind::LtoIr),
            bytes: compile(&nvvm, &std::fs::read(libdevice).unwrap(), ir.as_bytes(), &options)
                .unwrap(),
            sidecars: Default::default(),
        };
        let link = |arch: &str| {
            finalize(&toolkit, None, &Link::new(arch.parse().unwrap(), vec![module.clone()]))
        };
        for arch in ["sm_90", "compute_90"] {
            assert_eq!(link(arch).unwrap().image.entries, ["k"]);
        }
        assert!(link("sm_80").unwrap_err().to_string().contains("newer than target arch"));
    }
}
