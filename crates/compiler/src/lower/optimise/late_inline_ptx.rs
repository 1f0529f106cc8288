//! In a debug build, inlines each `ptx_asm!` into its unoptimised caller, which has its immediates.
//!
//! That must wait until it is optimised itself, and so has them in registers.

use crate::debugging::holds_inline_ptx;
use crate::error::Error;
use crate::llvm::Function;
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    if !code.job.is_debug {
        return Ok(());
    }
    let holders = code.module.definitions().into_iter().filter(|it| holds_inline_ptx(*it));
    holders.flat_map(Function::call_sites).for_each(|call| call.remove_attribute("noinline"));
    code.run_llvm("always-inline,globaldce")
}
