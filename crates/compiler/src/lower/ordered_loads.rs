//! Keeps atomic and volatile loads out of the read-only cache.
//!
//! NVPTX sends every load from a `noalias readonly` parameter or from a constant through that
//! cache. It then crashes if the load is atomic, and forgets that it is volatile.

use std::collections::HashSet;

use crate::llvm::{Kind, Module, Opcode};

/// Hides from the back end that what such loads may read is read-only. This runs after the plain
/// loads from slices have been marked, so that those still use the cache.
pub(super) fn hide_read_only(module: &Module<'_>) {
    let loads = module.instructions().filter(|it| it.is(Opcode::LOAD) && !it.is_plain_load());
    let mut pending: Vec<_> = loads.map(|load| load.operand(0)).collect();
    // All that the addresses are computed from: more than any analysis of LLVM's sees through.
    let mut sources = HashSet::new();
    while let Some(value) = pending.pop() {
        match value.kind() {
            _ if !sources.insert(value) => {}
            Kind::VARIABLE => value.set_mutable(),
            Kind::INSTRUCTION | Kind::EXPRESSION if !value.is(Opcode::LOAD) => {
                pending.extend(value.operands());
            }
            _ => {}
        }
    }
    for function in module.functions().into_iter().filter(|it| it.is_exported()) {
        for (_, index) in function.parameters().zip(0..).filter(|(it, _)| sources.contains(it)) {
            function.remove_parameter_attribute(index, "noalias");
        }
    }
}
