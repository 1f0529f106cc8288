//! Drops the first values of mutable statics, so that an edit to one changes no shard. `lower` refuses
//! such a static if a kernel really uses it, unless it finds it to be a cache.

use crate::analysis::probes::is_probe;
use crate::analysis::references::{References, held_by};
use crate::llvm::{Function, Module};
use crate::symbol::{self, ONCE};

/// Keeps the value of each static that could be such a cache, as one with a `Once` in it could. So
/// could the address of a function that probes the CPU, picks another and stores it there.
pub(super) fn drop_values<'m>(module: &'m Module<'m>) {
    let mut statics = module.variables();
    statics.retain(|variable| variable.is_host_static() && !variable.is_declaration());
    if statics.is_empty() {
        return;
    }
    let is_once =
        |it: &Function<'_>| symbol::owner(&symbol::demangle(&it.name())).starts_with(ONCE);
    let (has_once, references) = (module.functions().iter().any(is_once), References::of(module));
    for variable in statics {
        let probes = || {
            let reached = references.reach(variable.global()).order.into_iter();
            reached.filter_map(|it| it.as_function()).flat_map(Function::calls).any(is_probe)
        };
        let may_be_cache = match held_by(variable)[..] {
            [] => has_once,
            [only] => only.as_function().is_some() && (has_once || probes()),
            _ => false,
        };
        if may_be_cache && !variable.is_thread_local() {
            variable.set_externally_initialized();
        } else {
            variable.drop_initializer();
        }
    }
}
