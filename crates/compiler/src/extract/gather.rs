//! Links in, from other crates and the standard library, only what the kernels reach.

use std::collections::{BTreeSet, HashSet};

use super::request::Request;
use super::sources::Sources;
use super::{boundary, runtime};
use crate::error::Error;
use crate::fusion::FusingCrates;
use crate::llvm::Module;

/// Links until all that is still undefined is a boundary or is defined nowhere.
pub(super) fn complete(
    module: &mut Module<'_>,
    sources: &Sources<'_>,
    fusing: &FusingCrates,
    request: &Request,
) -> Result<(), Error> {
    // What a link did not define must not be asked for again.
    let mut missing = HashSet::new();
    loop {
        if !request.keeps_lines() {
            module.strip_debug_info();
        }
        boundary::cut(module, request.reports_panics())?;
        runtime::resolve(module, sources, |function| boundary::may_be_defined(function.global()))?;
        let wanted: HashSet<_> = undefined(module).filter(|name| !missing.contains(name)).collect();
        let places = wanted.iter().map(|name| sources.find(module.context(), name));
        let places: BTreeSet<_> = places.flat_map(Result::transpose).collect::<Result<_, _>>()?;
        if places.is_empty() {
            // Only the stubs of panics still lack a label.
            fusing.label(module, "std");
            return Ok(());
        }
        for place in places {
            let mut source = sources.open(module.context(), place)?;
            if !request.keeps_lines() {
                source.strip_debug_info();
            }
            let name = source.crate_name();
            module.link(source)?;
            fusing.label(module, &name);
        }
        missing.extend(undefined(module).filter(|name| wanted.contains(name)));
    }
}

fn undefined(module: &Module<'_>) -> impl Iterator<Item = String> {
    let declared = module.globals().into_iter().filter(|global| global.is_declaration());
    declared.filter(|global| boundary::may_be_defined(*global)).map(|global| global.name())
}
