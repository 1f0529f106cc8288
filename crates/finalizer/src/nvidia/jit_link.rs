//! nvJitLink: PTX, LTO IR and relocatable cubins to one cubin, or LTO IR to PTX.

use std::ffi::{c_char, c_int};
use std::path::Path;

use cukiln_formats::arch::Arch;
use cukiln_formats::manifest::ImageKind;
use cukiln_formats::ptx;

use super::{Arguments, Handle, Library, Output, Session, Status, c_string, with_fixed_times};
use crate::{Error, Tool};

type Version = unsafe extern "C" fn(*mut u32, *mut u32) -> Status;
type Create = unsafe extern "C" fn(*mut Handle, u32, *const *const c_char) -> Status;
type AddData = unsafe extern "C" fn(Handle, c_int, *const u8, usize, *const c_char) -> Status;
type Complete = unsafe extern "C" fn(Handle) -> Status;

/// One input of a link.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    /// What messages call it. It does not reach the output.
    pub name: &'a Path,
    /// Anything but NVVM IR.
    pub kind: ImageKind,
    /// Its content.
    pub bytes: &'a [u8],
}

/// The loaded library.
pub struct JitLink(Library);

impl JitLink {
    pub fn open(path: &Path) -> Result<Self, Error> {
        Library::open(Tool::NvJitLink, path).map(Self)
    }

    pub fn version(&self) -> Result<String, Error> {
        let (mut major, mut minor) = (0, 0);
        // SAFETY: the type is that of nvJitLink.h, and both pointers are to live numbers.
        unsafe { self.0.function::<Version>("nvJitLinkVersion")?(&mut major, &mut minor) };
        Ok(format!("{major}.{minor}"))
    }

    /// Whether a module with nothing in it links for `arch`.
    pub fn supports(&self, arch: Arch) -> bool {
        let bytes = b".version 6.0\n.target sm_50\n.address_size 64\n";
        let empty = Input { name: Path::new("empty"), kind: ImageKind::Ptx, bytes };
        self.link(&[format!("-arch={}", arch.to_real())], &[empty]).is_ok()
    }

    /// A cubin, or PTX where the options have `-ptx`.
    pub fn link(&self, options: &[String], inputs: &[Input<'_>]) -> Result<Output, Error> {
        // nvJitLink may record the inputs' names in the cubin, so it gets numbered aliases in place
        // of file paths.
        let alias = |index| format!("<input {index}>");
        let mut result = self.link_as(options, inputs, alias);
        if let Ok(Output { log, .. }) | Err(Error::ToolFailed { log, .. }) = &mut result {
            for (index, input) in inputs.iter().enumerate() {
                *log = log.replace(&alias(index), &input.name.to_string_lossy());
            }
        }
        result
    }

    fn link_as(
        &self,
        options: &[String],
        inputs: &[Input<'_>],
        alias: impl Fn(usize) -> String,
    ) -> Result<Output, Error> {
        let library = &self.0;
        // Without `-no-cache`, nvJitLink keeps its own cache on disk, which would be a hidden input
        // of the build.
        let arguments = Arguments::new(options.iter().map(String::as_str).chain(["-no-cache"]))?;
        let Arguments { pointers, .. } = &arguments;
        let terminated: Vec<_> = inputs.iter().map(prepare).collect();
        let names: Vec<_> = (0..inputs.len()).map(alias).map(c_string).collect::<Result<_, _>>()?;
        // SAFETY: the types are those of nvJitLink.h. It keeps pointers to the options, inputs and
        // names, which all outlive the session. Each length is within its buffer.
        unsafe {
            let mut link = Session::new(library, "nvJitLinkDestroy", "nvJitLinkGetErrorLog")?;
            let create: Create = library.function("nvJitLinkCreate")?;
            let add: AddData = library.function("nvJitLinkAddData")?;
            let created = create(&mut link.handle, pointers.len() as u32, pointers.as_ptr());
            link.check(created)?;
            for ((input, bytes), name) in inputs.iter().zip(&terminated).zip(&names) {
                let (kind, len) = match input.kind {
                    ImageKind::Cubin => (1, input.bytes.len()),
                    ImageKind::Ptx => (2, bytes.len()),
                    ImageKind::LtoIr | ImageKind::NvvmIr => (3, input.bytes.len()),
                };
                link.check(add(link.handle, kind, bytes.as_ptr(), len, name.as_ptr()))?;
            }
            // nvJitLink hands out a cubin even after a failed link, so this status must be checked.
            link.check(library.function::<Complete>("nvJitLinkComplete")?(link.handle))?;
            let bytes = if options.iter().any(|option| option == "-ptx") {
                ptx::trim(&link.output("nvJitLinkGetLinkedPtx")?).to_vec()
            } else {
                link.output("nvJitLinkGetLinkedCubin")?
            };
            let logs = [link.output("nvJitLinkGetErrorLog")?, link.output("nvJitLinkGetInfoLog")?];
            let log = String::from_utf8_lossy(&logs.join(&b'\n')).replace('\0', "");
            // nvJitLink 13.4 logs a `SUCCESS` line when it reads LTO IR, which is no warning.
            let lines: Vec<_> = log.lines().filter(|line| !line.contains("SUCCESS: ")).collect();
            Ok(Output { bytes, log: lines.join("\n").trim().to_owned() })
        }
    }
}

/// The input as nvJitLink takes it: NUL-terminated, and for PTX with fixed `.file` timestamps.
fn prepare(input: &Input<'_>) -> Vec<u8> {
    let is_ptx = input.kind == ImageKind::Ptx;
    let mut out = if is_ptx { with_fixed_times(input.bytes) } else { input.bytes.to_vec() };
    out.push(0);
    out
}
