//! Keeps one copy of a function that several crates instantiated, and of the constants that it uses.
//!
//! Whether a crate has its own copy or takes a dependency's rests on crate hashes and on which
//! dependencies had a device pass, and neither may show in the PTX.

use std::collections::HashMap;

use super::sources::Sources;
use crate::llvm::Module;
use crate::symbol;

pub(super) fn merge(module: &mut Module<'_>, sources: &Sources<'_>) {
    merge_functions(module, sources);
    // Two constants that point to twins become twins themselves.
    while merge_constants(module) {}
}

fn merge_constants(module: &mut Module<'_>) -> bool {
    let mut is_changed = false;
    module.replace_globals(|module| {
        let mut firsts = HashMap::new();
        let pairs = module.variables().into_iter().filter_map(|variable| {
            let name = variable.name();
            let is_unnamed = ["alloc_", "anon.", "vtable."].iter().any(|it| name.starts_with(it));
            let value = variable.initializer().filter(|_| is_unnamed && variable.is_constant())?;
            let first = *firsts.entry((value.value(), variable.alignment())).or_insert(variable);
            (first != variable).then(|| (variable.global(), first.global()))
        });
        let pairs = Vec::from_iter(pairs);
        is_changed = !pairs.is_empty();
        pairs
    });
    is_changed
}

fn merge_functions(module: &mut Module<'_>, sources: &Sources<'_>) {
    module.replace_globals(|module| {
        let mut firsts = HashMap::new();
        let pairs = module.definitions().into_iter().filter_map(|function| {
            let name = function.name();
            // The optimiser may have fitted such a copy to its callers.
            let (path, _) =
                symbol::split_instance(&name).filter(|_| !sources.is_local_to_std(&name))?;
            let first = *firsts.entry(path.to_owned()).or_insert(function);
            (first != function).then(|| (function.global(), first.global()))
        });
        pairs.collect()
    });
}
