//! What the codegen cases and the catalog's proof share.

use cukiln_finalizer::{Error, Toolkit};
use cukiln_formats::arch::Arch;

/// Assembles PTX to a cubin.
pub fn assemble(toolkit: &Toolkit, arch: Arch, ptx: &str) -> Result<Vec<u8>, Error> {
    Ok(cukiln_finalizer::assemble(toolkit, arch, ptx, [])?.bytes)
}
