//! Runs LLVM's NVPTX back end.

use crate::error::Error;
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    assert!(code.snippets.is_empty(), "a pass that uses the rewriter is below `inline_snippets`");
    code.ptx = code.module.emit_ptx(&code.machine)?;
    Ok(())
}
