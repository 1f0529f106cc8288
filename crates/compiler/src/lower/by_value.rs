//! Removes `byval`, with which the host's C conventions pass a large value on the stack.
//!
//! With short pointers, NVPTX cannot take the address of such a parameter outside a kernel. The
//! attribute only says that the callee gets a copy, so each caller makes that copy itself.

use crate::llvm::Module;

/// Runs before the entries are defined, as their `byval` parameters are the kernels' own.
pub(super) fn copy_in_callers(module: &Module<'_>) {
    for call in module.instructions().filter(|it| it.callee().is_some()).collect::<Vec<_>>() {
        // The last operand is the callee.
        for index in 0..call.operands().count() as u32 - 1 {
            let Some(ty) = call.by_value_type(index) else { continue };
            let promised = call.argument_alignment(index) as u32;
            let start = call.block().function().instructions().next().expect("it has this call");
            let copy = start.insert_alloca_before(ty);
            copy.set_alignment(copy.alignment().max(promised));
            call.insert_memcpy_before([copy, call.operand(index)], module.size_of(ty), promised);
            call.set_operand(index, copy);
            call.remove_parameter_attribute(index, "byval");
            call.forbid_tail_call();
        }
    }
    for function in module.functions() {
        for index in 0..function.parameters().count() as u32 {
            function.remove_parameter_attribute(index, "byval");
        }
    }
}
