//! The assembler makes a `min` or `max` of `if x > 1.0 { 1.0 } else { x }`, which gives a NaN of its own
//! in place of `x`. Rust keeps the bits of a value that is only chosen.

use super::sign_bits::{is_arithmetic, is_seen};
use crate::error::Error;
use crate::llvm::{Builder, Opcode};
use crate::lower::code::Code;

/// The assembler keeps a `prmt` that leaves each byte in its place, and does not see through it.
const HIDDEN: &str = r#"%bits = bitcast float %a to i32
    %same = call i32 asm "prmt.b32 $0, $1, 0, 0x3210;", "=r,r"(i32 %bits) nounwind willreturn memory(none)
    %r = bitcast i32 %same to float"#;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let mut rewriter = code.rewriter();
    for select in rewriter.instructions().into_iter().filter(|it| it.is(Opcode::Select)) {
        let Some(test) = select.operand(0).as_op(Opcode::FCmp) else { continue };
        for (index, other) in [(1, 2), (2, 1)] {
            let value = select.operand(index);
            if select.ty().float_bits() == Some(32)
                && select.operand(other).as_constant().is_some()
                && test.operands().any(|operand| operand == value)
                && !value.as_instruction().is_some_and(is_arithmetic)
                && is_seen(select)
            {
                let hidden = rewriter.insert(Builder::before(select), value.ty(), &[value], HIDDEN);
                select.set_operand(index, hidden.value());
            }
        }
    }
    Ok(())
}
