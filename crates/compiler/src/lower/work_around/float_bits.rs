//! Where a float instruction has set a register, and that is then a shift's count or is stored in
//! fewer bytes, the assembler converts the number instead of taking its bits.
//!
//! The back end has one kind of register for floats and integers, so it writes no instruction for a
//! `bitcast`. A move between the two uses is enough. It also stops the back end from making a float's
//! `neg` or `abs` of logic on the sign bit.

use crate::error::Error;
use crate::llvm::{Builder, Instruction, Opcode};
use crate::lower::code::Code;
use crate::lower::rewriter::opaque;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let mut rewriter = code.rewriter();
    for instruction in rewriter.instructions() {
        if instruction.is(Opcode::BitCast) && instruction.ty().bits().is_some() {
            rewriter.hide(instruction);
        }
        if let Some(body) = reinterprets_lanes(instruction) {
            let value = instruction.operand(0);
            let moved = rewriter.insert(Builder::before(instruction), value.ty(), &[value], &body);
            instruction.set_operand(0, moved.value());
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

/// The same for vectors, as in SSE code: a snippet that moves each float of the first operand, if the
/// instruction casts that to a vector, or stores it as a misaligned one.
fn reinterprets_lanes(instruction: Instruction<'_>) -> Option<String> {
    let ty = instruction.operands().next()?.ty();
    let (count, lane) = ty.lanes();
    let bits = lane.float_bits().filter(|bits| *bits >= 32)?;
    let is_needed = match instruction.opcode() {
        Opcode::BitCast => instruction.ty().is_vector(),
        Opcode::Store => ty.is_vector() && 8 * instruction.as_access()?.alignment() < bits,
        _ => false,
    };
    if !is_needed {
        return None;
    }
    let words = format!("<{count} x i{bits}>");
    let mut body = format!("%all0 = bitcast {ty} %a to {words}\n");
    for (at, next) in (0..count).zip(1..) {
        body += &format!(
            "%lane{at} = extractelement {words} %all0, i32 {at}
             {}%all{next} = insertelement {words} %all{at}, i{bits} %moved{at}, i32 {at}\n",
            opaque(&format!("%moved{at}"), bits, &format!("%lane{at}"))
        );
    }
    Some(format!("{body}%r = bitcast {words} %all{count} to {ty}"))
}
