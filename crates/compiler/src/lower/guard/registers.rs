//! Keeps a kernel that prints, or that formats its panics, fit for blocks of any size.
//!
//! A kernel has the registers of its hungriest callee, and with no bound the assembler gives formatting
//! up to 128. A `println!` or line info would then make a launch of 1,024 threads fail.

use crate::analysis::references::References;
use crate::error::Error;
use crate::llvm::{Call, Callee};
use crate::lower::code::Code;
use crate::symbol::{PRINT, REPORT_PANIC};

/// What each thread of the largest block can have.
const REGISTERS: u64 = 64;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let mut formatters = code.module.definitions();
    formatters.retain(|it| [PRINT, REPORT_PANIC].iter().any(|path| it.name().starts_with(path)));
    if formatters.is_empty() {
        return Ok(());
    }
    let references = References::of(&code.module);
    for (_, entry) in code.entries().filter(|(kernel, _)| kernel.launch_bounds.is_none()) {
        let reach = references.reach(entry.global());
        let mut calls =
            reach.order.iter().filter_map(|it| it.as_function()).flat_map(|it| it.calls());
        if formatters.iter().any(|it| reach.contains(it.global())) && !calls.any(is_too_wide) {
            entry.set_string_attribute("nvvm.maxnreg", &REGISTERS.to_string());
        }
    }
    Ok(())
}

/// Whether it is inline PTX whose operands alone might not fit, as those of `wgmma` do not.
fn is_too_wide(call: Call<'_>) -> bool {
    let types = call.arguments().map(|it| it.ty()).chain([call.ty()]).filter(|ty| !ty.is_void());
    matches!(call.callee(), Callee::Asm(_))
        && types.map(|ty| call.module().size_of(ty).div_ceil(4)).sum::<u64>() > REGISTERS / 2
}
