//! Where a float instruction has set a register, and that is then a shift's count or is stored in
//! fewer bytes, the assembler converts the number instead of taking its bits.
//!
//! The back end has one kind of register for floats and integers, so it writes no instruction for a
//! `bitcast`. A move between the two uses is enough. It also stops the back end from making a float's
//! `neg` or `abs` of logic on the sign bit.

use super::Rewriter;
use super::rewriter::opaque;
use crate::llvm::Opcode;

pub(super) fn move_to_integers(rewriter: &mut Rewriter<'_>) {
    for instruction in rewriter.instructions() {
        match instruction.opcode() {
            Opcode::BITCAST if instruction.ty().bits().is_some() => {
                rewriter.hide(instruction.block().function(), instruction);
            }
            // The back end stores a misaligned float in pieces.
            Opcode::STORE => {
                let (value, ty) = (instruction.operand(0), instruction.operand(0).ty());
                if let Some(bits) =
                    ty.float_bits().filter(|bits| 8 * instruction.alignment() < *bits)
                {
                    let body = format!(
                        "%bits = bitcast {ty} %a to i{bits}\n{}",
                        opaque("%r", bits, "%bits")
                    );
                    let integer = rewriter.module.integer_type(bits);
                    instruction
                        .set_operand(0, rewriter.insert(instruction, integer, &[value], &body));
                }
            }
            _ => {}
        }
    }
}
