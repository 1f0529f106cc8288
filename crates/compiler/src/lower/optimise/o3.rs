//! LLVM's own pipeline for NVPTX.

use crate::error::Error;
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    // `maths` has linked exported definitions.
    code.internalise();
    code.export_variables();
    code.run_llvm("default<O3>")?;
    code.suspects.acquit_unused(&code.module);
    Ok(())
}
