//! Inlines the helpers and snippets that passes have added since `o3`, so that the workarounds see
//! their instructions too. This is the last time that LLVM simplifies anything.

use crate::error::Error;
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    code.snippets.link(&mut code.module)?;
    code.run_llvm("always-inline,function(instsimplify),globaldce")
}
