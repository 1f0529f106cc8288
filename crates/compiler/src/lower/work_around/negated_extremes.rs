//! Where two 32-bit `min`s or `max`es become one instruction with three operands, the assembler
//! forgets that one of those was negated.

use crate::analysis::intrinsics::llvm_name;
use crate::error::Error;
use crate::llvm::{Opcode, Value};
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let mut rewriter = code.rewriter();
    let is_extreme = |name: String| ["smin", "smax", "umin", "umax"].contains(&&*name);
    for instruction in rewriter.instructions() {
        if instruction.ty().bits() == Some(32) && llvm_name(instruction).is_some_and(is_extreme) {
            for index in [0, 1] {
                if may_end_in_negation(instruction.operand(index)) {
                    rewriter.hide_from_assembler(instruction, index);
                }
            }
        }
    }
    Ok(())
}

fn may_end_in_negation(value: Value<'_>) -> bool {
    let Some(step) = value.as_instruction() else { return false };
    match step.opcode() {
        Opcode::Sub => step.operand(0).as_integer() == Some(0),
        Opcode::Mul | Opcode::SDiv => {
            step.operand(1).as_integer().is_some_and(|it| it > i32::MAX as u64)
        }
        _ => false,
    }
}
