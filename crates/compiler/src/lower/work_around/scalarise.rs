//! Splits vector arithmetic, as from portable SSE2 code, into scalars. Loads and stores stay whole.
//!
//! The workarounds that follow know only scalars, and the back end would split a vector after them.

use crate::error::Error;
use crate::llvm::{Instruction, Opcode};
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    code.module.run_on("scalarizer", None, |module| {
        module.functions().into_iter().filter(|it| it.instructions().any(computes_vector)).collect()
    })
}

fn computes_vector(instruction: Instruction<'_>) -> bool {
    let opcode = instruction.opcode();
    (opcode.is_integer_arithmetic() || matches!(opcode, Opcode::FNeg | Opcode::Call))
        && instruction.ty().is_vector()
}
