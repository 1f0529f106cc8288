//! A shift in PTX gives 0 for a count past the width, so LLVM 22's back end drops the test from
//! `if n < 64 { x << n } else { 0 }`. But the instruction takes only the low 32 bits of a 64-bit `n`.

use crate::error::Error;
use crate::llvm::Opcode;
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let mut rewriter = code.rewriter();
    for shift in
        rewriter.instructions().into_iter().filter(|it| it.is(Opcode::Shl) || it.is(Opcode::LShr))
    {
        let count = shift.operand(1);
        let count = count.as_op(Opcode::Trunc).map_or(count, |cut| cut.operand(0));
        let is_wide = count.ty().bits() > Some(32)
            && count.as_constant().is_none()
            && !count.is(Opcode::ZExt);
        // The back end may make a select of a phi.
        if is_wide
            && shift.users().iter().any(|user| user.is(Opcode::Select) || user.is(Opcode::Phi))
        {
            rewriter.hide(shift);
        }
    }
    Ok(())
}
