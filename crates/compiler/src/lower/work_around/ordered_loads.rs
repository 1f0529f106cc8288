//! Keeps atomic and volatile loads out of the read-only cache.
//!
//! NVPTX sends every load from a `noalias readonly` parameter or from a constant through that
//! cache. It then crashes if the load is atomic, and forgets that it is volatile.

use std::collections::HashSet;

use crate::error::Error;
use crate::llvm::{Kind, Opcode};
use crate::lower::code::Code;

/// Hides from the back end that what such loads may read is read-only. The simple loads from slices
/// are marked as invariant by now, so they still use the cache.
pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let loads = code.module.instructions().into_iter().filter_map(|it| it.as_load());
    let mut pending: Vec<_> =
        loads.filter(|it| !it.is_simple()).map(|load| load.address()).collect();
    // This follows every operand but a load's, which is more than any analysis of LLVM's does.
    let mut sources = HashSet::new();
    while let Some(value) = pending.pop() {
        if !sources.insert(value) {
            continue;
        }
        if let Some(variable) = value.as_variable() {
            variable.set_constant(false);
        } else if let Some(parameter) = value.as_argument().filter(|it| it.function().is_exported())
        {
            parameter.remove_attribute("noalias");
        } else if let Some(instruction) = value.as_instruction().filter(|it| !it.is(Opcode::Load)) {
            pending.extend(instruction.operands());
        } else if let Some(constant) =
            value.as_constant().filter(|it| it.kind() == Kind::ConstantExpr)
        {
            pending.extend(constant.parts().map(|part| part.value()));
        }
    }
    Ok(())
}
