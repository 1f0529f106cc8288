//! Where two 32-bit `min`s or `max`es become one instruction with three operands, the assembler
//! forgets that one of those was negated.

use super::Rewriter;
use super::rewriter::intrinsic_name;
use crate::llvm::{Opcode, Value};

pub(super) fn keep_negations(rewriter: &mut Rewriter<'_>) {
    let is_extreme = |name: String| ["smin", "smax", "umin", "umax"].contains(&&*name);
    for instruction in rewriter.instructions() {
        if instruction.ty().bits() == Some(32)
            && intrinsic_name(instruction).is_some_and(is_extreme)
        {
            for index in [0, 1] {
                if may_end_in_negation(instruction.operand(index)) {
                    rewriter.hide_from_assembler(instruction, index);
                }
            }
        }
    }
}

fn may_end_in_negation(value: Value) -> bool {
    match value.as_opcode() {
        Some(Opcode::SUB) => value.operand(0).as_integer() == Some(0),
        Some(Opcode::MUL | Opcode::SIGNED_DIVIDE) => {
            value.operand(1).as_integer().is_some_and(|it| it > i32::MAX as u64)
        }
        _ => false,
    }
}
