//! `cvt` of a `u32` to a float becomes that of a signed byte, if `bfe.s32` took the `u32` from one.

use crate::error::Error;
use crate::llvm::Opcode;
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let mut rewriter = code.rewriter();
    for cast in rewriter.instructions().into_iter().filter(|it| it.is(Opcode::UiToFp)) {
        let mut source = cast.operand(0);
        while let Some(trunc) = source.as_op(Opcode::Trunc) {
            source = trunc.operand(0);
        }
        let is_extended = source.is(Opcode::SExt) || source.is(Opcode::AShr);
        if is_extended && cast.operand(0).ty().bits() == Some(32) {
            rewriter.hide_from_assembler(cast, 0);
        }
    }
    Ok(())
}
