//! Keeps one copy of a function that several crates instantiated.
//!
//! Whether a crate has its own copy or takes a dependency's rests on crate hashes and on which
//! dependencies had a device pass, and neither may show in the PTX.

use std::collections::HashMap;

use super::sources::Sources;
use crate::llvm::Module;
use crate::symbol;

pub(super) fn merge(module: &mut Module<'_>, sources: &Sources<'_>) {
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
