//! In a debug build, charges inlined code to the line of its outermost call, so that each frame is a real one.
//!
//! cuda-gdb 13.0 counts inlined frames among the calls on the stack, and then shows wrong values in the outer ones.

use crate::error::Error;
use crate::llvm::Instruction;
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    if code.job.is_debug {
        code.module.instructions().into_iter().for_each(Instruction::drop_inlined_frames);
    }
    Ok(())
}
