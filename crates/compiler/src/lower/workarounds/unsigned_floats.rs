//! `cvt` of a `u32` to a float becomes that of a signed byte, if `bfe.s32` took the `u32` from one.

use super::Rewriter;
use crate::llvm::Opcode;

pub(super) fn keep_extensions(rewriter: &mut Rewriter<'_>) {
    for cast in rewriter.instructions().into_iter().filter(|it| it.is(Opcode::UNSIGNED_TO_FLOAT)) {
        let mut source = cast.operand(0);
        while source.is(Opcode::TRUNCATE) {
            source = source.operand(0);
        }
        let is_extended =
            matches!(source.as_opcode(), Some(Opcode::SIGN_EXTEND | Opcode::SIGNED_SHIFT_RIGHT));
        if is_extended && cast.operand(0).ty().bits() == Some(32) {
            rewriter.hide_from_assembler(cast, 0);
        }
    }
}
