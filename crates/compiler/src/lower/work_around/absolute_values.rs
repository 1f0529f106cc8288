//! The result of `abs.s32` and `abs.s64` is taken never to be negative, though that of the least
//! value is. Later releases take the sign of `abs.s64` from the absolute value of its upper half.

use crate::analysis::intrinsics::llvm_name;
use crate::error::Error;
use crate::llvm::{Builder, Opcode};
use crate::lower::code::Code;
use crate::lower::rewriter::opaque;

/// Sets `to` to the wrapping absolute value of `from`, in a form that the back end keeps.
pub(super) fn absolute(to: &str, bits: u32, from: &str) -> String {
    format!(
        "%sign = ashr i{bits} {from}, {}
         {}%lowered = add i{bits} {from}, %sign.hidden
         {to} = xor i{bits} %lowered, %sign.hidden",
        bits - 1,
        opaque("%sign.hidden", bits, "%sign")
    )
}

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let mut rewriter = code.rewriter();
    for instruction in rewriter.instructions() {
        let is_absolute = llvm_name(instruction).is_some_and(|name| name == "abs");
        let is_division = matches!(instruction.opcode(), Opcode::SDiv | Opcode::SRem);
        match instruction.ty().bits() {
            Some(bits @ 17..=64) if is_absolute => {
                rewriter.replace(instruction, 1, &absolute("%r", bits, "%a"))
            }
            // The back end uses `abs.s64` for these where it sees that an operand was extended.
            Some(65..) if is_absolute || is_division => {
                for index in 0..if is_division { 2 } else { 1 } {
                    let operand = instruction.operand(index);
                    if operand.as_constant().is_none() {
                        let hidden = rewriter.hidden(Builder::before(instruction), operand);
                        instruction.set_operand(index, hidden.value());
                    }
                }
            }
            _ => {}
        }
    }
    Ok(())
}
