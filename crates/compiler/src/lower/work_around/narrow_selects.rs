//! Where one arm of `selp.b16` is a sign-extended byte, the assembler takes the other arm's upper
//! bits to be zero as well, and drops the zero extension of the result.

use crate::error::Error;
use crate::llvm::Opcode;
use crate::lower::code::Code;
use crate::lower::rewriter::opaque;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let mut rewriter = code.rewriter();
    let arm = |name| {
        format!(
            "{name}.wide = zext i16 {name} to i32\n{}",
            opaque(&format!("{name}.hidden"), 32, &format!("{name}.wide"))
        )
    };
    let body = format!(
        "{}{}%chosen = select i1 %a, i32 %b.hidden, i32 %c.hidden\n{}%r = trunc i32 %hidden to i16",
        arm("%b"),
        arm("%c"),
        opaque("%hidden", 32, "%chosen")
    );
    for instruction in rewriter.instructions() {
        if instruction.is(Opcode::Select) && instruction.ty().bits() == Some(16) {
            rewriter.replace(instruction, 3, &body);
        }
    }
    Ok(())
}
