//! Where a float instruction has set a register, and that is then a shift's count or is stored in
//! fewer bytes, the assembler converts the number instead of taking its bits.
//!
//! The back end has one kind of register for floats and integers, so it writes no instruction for a
//! `bitcast`. A move between the two uses is enough. It also stops the back end from making a float's
//! `neg` or `abs` of logic on the sign bit.

use crate::error::Error;
use crate::llvm::{Builder, Opcode};
use crate::lower::code::Code;
use crate::lower::rewriter::opaque;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let mut rewriter = code.rewriter();
    for instruction in rewriter.instructions() {
        if instruction.is(Opcode::BitCast) && instruction.ty().bits().is_some() {
            rewriter.hide(instruction);
        }
        // The back end stores a misaligned float in pieces.
        let Some(store) = instruction.as_access().filter(|it| it.is(Opcode::Store)) else {
            continue;
        };
        let (value, ty) = (store.operand(0), store.operand(0).ty());
        if let Some(bits) = ty.float_bits().filter(|bits| 8 * store.alignment() < *bits) {
            let body =
                format!("%bits = bitcast {ty} %a to i{bits}\n{}", opaque("%r", bits, "%bits"));
            let integer = rewriter.module.context().integer_type(bits);
            let moved = rewriter.insert(Builder::before(instruction), integer, &[value], &body);
            store.set_operand(0, moved.value());
        }
    }
    Ok(())
}
