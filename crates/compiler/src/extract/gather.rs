//! Links in, from other crates and the standard library, only what the kernels reach.

use std::collections::{BTreeSet, HashSet};

use super::boundary;
use super::sources::Sources;
use crate::error::Error;
use crate::fusion::FusingCrates;
use crate::llvm::{Linkage, Module};
use crate::symbol::{self, PANIC, REPORT_PANIC};

/// Links until all that is still undefined is a boundary or is defined nowhere.
pub(super) fn complete(
    module: &mut Module<'_>,
    sources: &Sources<'_>,
    fusing: &FusingCrates,
    line_info: bool,
) -> Result<(), Error> {
    // What a link did not define must not be asked for again.
    let mut missing = HashSet::new();
    loop {
        if !line_info {
            module.strip_debug_info();
        }
        boundary::cut(module, line_info)?;
        let needs_reporter =
            module.function(PANIC).is_some() && module.function(REPORT_PANIC).is_none();
        let reporter = needs_reporter.then(|| declare_reporter(module, sources)).transpose()?;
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
            if !line_info {
                source.strip_debug_info();
            }
            let name = source.crate_name();
            module.link(source)?;
            fusing.label(module, &name);
        }
        missing.extend(undefined(module).filter(|name| wanted.contains(name)));
        if let Some(reporter) = reporter.and_then(|name| module.function(&name)) {
            reporter.set_linkage(Linkage::External);
            reporter.rename(REPORT_PANIC);
        }
    }
}

fn undefined(module: &Module<'_>) -> impl Iterator<Item = String> {
    let declared = module.globals().into_iter().filter(|global| global.is_declaration());
    declared.filter(|global| boundary::may_be_defined(*global)).map(|global| global.name())
}

/// Declares the library's panic reporter, which no Rust code calls, and returns its symbol.
fn declare_reporter(module: &Module<'_>, sources: &Sources<'_>) -> Result<String, Error> {
    let is_reporter =
        |name: &str| name.ends_with("6report") && symbol::demangle(name) == REPORT_PANIC;
    let name = sources.find_name(module.context(), "cukiln", is_reporter)?.ok_or_else(|| {
        Error::BadInput("line info needs the bitcode of the cukiln crate".to_owned())
    })?;
    let context = module.context();
    module.declare(&name, context.procedure_type(&[context.pointer_type(); 3]));
    Ok(name)
}
