//! What the codegen cases and the catalog's proof share.

use cukiln_finalizer::{Error, Link, Toolkit, finalize};
use cukiln_formats::arch::Arch;
use cukiln_formats::manifest::ImageKind;
use cukiln_formats::module::{Language, Module};

/// Assembles PTX to a cubin.
pub fn assemble(toolkit: &Toolkit, arch: Arch, ptx: &str) -> Result<Vec<u8>, Error> {
    let (path, language) = ("case.ptx".into(), Language::Compiled(ImageKind::Ptx));
    let module = Module { path, language, bytes: ptx.into(), sidecars: Default::default() };
    Ok(finalize(toolkit, None, &Link::new(arch.to_real(), vec![module]))?.bytes)
}
