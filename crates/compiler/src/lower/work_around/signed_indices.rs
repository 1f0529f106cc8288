//! LLVM 22's straight-line strength reduction takes two sign-extended GEP indices to differ by what
//! their narrow values do, though one of those may have wrapped. `p.offset(-(c as isize))` beside
//! `p.offset(-(!c as isize))`, as in `slice::sort`, then gets a wrong address.
//!
//! A 32-bit index is left, as both addresses would have to be valid 2³² elements apart.

use crate::error::Error;
use crate::llvm::Opcode;
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let mut rewriter = code.rewriter();
    for cast in rewriter.instructions().into_iter().filter(|it| it.is(Opcode::SExt)) {
        // The back end takes constants out of a sum that is an index, and leaves the rest.
        let may_index = |opcode| {
            matches!(opcode, Opcode::GetElementPtr | Opcode::Add | Opcode::Sub | Opcode::Or)
        };
        if cast.operand(0).ty().bits() < Some(32)
            && cast.ty().bits() == Some(64)
            && cast.users().iter().any(|user| may_index(user.opcode()))
        {
            rewriter.hide(cast);
        }
    }
    Ok(())
}
