//! LLVM's `undef` is some value, so a mask still clears its bits. It becomes a register that nothing
//! wrote, of which the assembler assumes what suits it, and so drops the mask. What lies in the
//! padding of an enum then spills into the field beside it.

use super::Rewriter;
use crate::llvm::Opcode;

pub(super) fn zero(rewriter: &mut Rewriter<'_>) {
    // The back end leaves out a store of one.
    for instruction in rewriter.instructions().into_iter().filter(|it| !it.is(Opcode::STORE)) {
        for (index, operand) in (0..).zip(instruction.operands()) {
            let defined = operand.with_zero_for_undefined();
            if defined != operand {
                instruction.set_operand(index, defined);
            }
        }
    }
}
