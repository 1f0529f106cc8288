//! What the codegen cases and the catalog's proof share.

use cukiln_finalizer::{Error, Link, Toolkit, finalize};
use cukiln_formats::arch::Arch;

/// Assembles PTX to a cubin.
pub fn assemble(toolkit: &Toolkit, arch: Arch, ptx: &str) -> Result<Vec<u8>, Error> {
    Ok(finalize(toolkit, None, &Link::of_ptx(arch.to_real(), "case.ptx", ptx))?.bytes)
}
