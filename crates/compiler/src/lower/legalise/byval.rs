//! Removes `byval`, with which the host's C conventions pass a large value on the stack.
//!
//! With short pointers, NVPTX cannot take the address of such a parameter outside a kernel. The
//! attribute only says that the callee gets a copy, so each caller makes that copy itself.

use crate::error::Error;
use crate::llvm::Builder;
use crate::lower::code::Code;

/// Runs before the entries are defined, as their `byval` parameters must stay.
pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let module = &code.module;
    for call in module.calls() {
        for (index, argument) in (0..).zip(call.arguments()) {
            let Some(ty) = call.byval_type(index) else { continue };
            let promised = call.argument_alignment(index) as u32;
            let start = call.function().instructions().next().expect("it has this call");
            let copy = Builder::before(start).alloca(ty, promised).value();
            Builder::before(call.instruction()).memcpy(
                copy,
                argument,
                module.size_of(ty),
                promised,
            );
            call.set_operand(index, copy);
            call.remove_argument_attribute(index, "byval");
            call.forbid_tail_call();
        }
    }
    for parameter in module.functions().into_iter().flat_map(|function| function.parameters()) {
        parameter.remove_attribute("byval");
    }
    Ok(())
}
