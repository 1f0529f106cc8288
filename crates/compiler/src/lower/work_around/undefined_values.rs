//! LLVM's `undef` is some value, so a mask still clears its bits. It becomes a register that nothing
//! wrote, of which the assembler assumes what suits it, and so drops the mask. What lies in the
//! padding of an enum then spills into the field beside it.

use crate::error::Error;
use crate::llvm::Opcode;
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    // The back end leaves out a store of `undef`, so that needs no register.
    for instruction in code.module.instructions().into_iter().filter(|it| !it.is(Opcode::Store)) {
        for (index, operand) in (0..).zip(instruction.operands()) {
            let Some(constant) = operand.as_constant() else { continue };
            let defined = constant.with_zero_for_undef();
            if defined != constant {
                instruction.set_operand(index, defined.value());
            }
        }
    }
    Ok(())
}
