//! Prepares CPU probes for `lower`, where they find no feature.

use crate::analysis::probes::is_probe;
use crate::analysis::references::{References, held_by};
use crate::llvm::{Function, Module, Opcode, Variable};
use crate::symbol;

/// The mutable statics that start as the address of a function which probes the CPU. That function
/// picks another and stores it there, and only the static's first value leads to it.
pub(super) fn dispatchers<'m>(module: &'m Module<'m>) -> Vec<Variable<'m>> {
    let mut statics = module.variables();
    statics.retain(|it| {
        it.is_host_static() && matches!(held_by(*it)[..], [only] if only.as_function().is_some())
    });
    if !statics.is_empty() {
        let references = References::of(module);
        statics.retain(|variable| {
            let reached = references.reach(variable.global()).order.into_iter();
            reached.filter_map(|it| it.as_function()).flat_map(Function::calls).any(is_probe)
        });
    }
    statics
}

/// Makes a probe find nothing even where rustc has answered it, as it does for SSE2, and under
/// `-Ctarget-cpu` for more. The fast path behind it may be in a library of assembly.
///
/// Such a probe is only a `true`. So this goes by the two functions that probing macros of the usual
/// form define in the crate that uses them, and that crate must have a path for `false`.
pub(super) fn unanswer(module: &Module<'_>) {
    for function in module.definitions() {
        let name = function.name();
        if !name.contains("8init_get") && !name.contains("9InitToken3get") {
            continue;
        }
        let path = symbol::demangle(&name);
        let is_named = path.ends_with("::init_get") || path.ends_with("::InitToken>::get");
        let mut returns = function.instructions().filter(|it| it.is(Opcode::Ret));
        if let (true, Some(only), None) = (is_named, returns.next(), returns.next())
            && let Some(answer) = only.operands().next()
            && answer.ty().bits() == Some(1)
            && answer.as_integer() == Some(1)
            && function.calls().next().is_none()
        {
            only.set_operand(0, module.integer(answer.ty(), 0).value());
        }
    }
}
