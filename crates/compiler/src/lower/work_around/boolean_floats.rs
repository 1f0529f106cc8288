//! The assembler takes a float that was converted from a choice of 1 and 0 for that choice still,
//! so a `cvt` of its bits gives 1, not `0x3f800000`.

use crate::error::Error;
use crate::llvm::Opcode;
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let mut rewriter = code.rewriter();
    for cast in rewriter.instructions() {
        let is_unsigned = cast.is(Opcode::UiToFp);
        if !is_unsigned && !cast.is(Opcode::SiToFp) {
            continue;
        }
        let ty = cast.ty();
        match cast.operand(0).ty().bits() {
            Some(1) if is_unsigned => {
                rewriter.replace(cast, 1, &format!("%r = select i1 %a, {ty} 1.0, {ty} 0.0"));
            }
            // The assembler may find such a choice where LLVM did not, as in a call that it inlines.
            Some(_) if cast.users().iter().any(|user| user.is(Opcode::BitCast)) => {
                rewriter.hide_from_assembler(cast, 0);
            }
            _ => {}
        }
    }
    Ok(())
}
