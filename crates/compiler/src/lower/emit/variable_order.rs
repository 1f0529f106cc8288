//! Keeps the order of the PTX's variables the same from run to run.
//!
//! NVPTX writes the variables that an initializer names ahead of it. If several of those are still
//! to be written, it takes them in the order of their addresses in memory. So where that would
//! happen, the module gets its variables in an order in which each follows all that it names.

use std::collections::HashSet;

use crate::analysis::references::held_by;
use crate::error::Error;
use crate::llvm::{Linkage, Module, Variable};
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    // The C API cannot move a variable, so each is made again at the end of the module.
    code.module.replace_globals(|module| {
        let order = settled_order(module).unwrap_or_default();
        order.into_iter().map(|variable| (variable.global(), remake(variable).global())).collect()
    });
    Ok(())
}

/// NVPTX's depth-first order, with ties broken by the initializer. `None` if there was no tie.
fn settled_order<'m>(module: &'m Module<'m>) -> Option<Vec<Variable<'m>>> {
    let (mut order, mut written, mut has_tie) = (Vec::new(), HashSet::new(), false);
    let mut pending: Vec<_> = module.variables().into_iter().rev().collect();
    while let Some(&variable) = pending.last() {
        if written.contains(&variable) {
            pending.pop();
            continue;
        }
        let named = held_by(variable).into_iter().filter_map(|global| global.as_variable());
        let unwritten: Vec<_> = named.filter(|it| !written.contains(it)).collect();
        has_tie |= unwritten.iter().any(|it| *it != unwritten[0]);
        if unwritten.is_empty() {
            written.insert(variable);
            order.push(variable);
        }
        pending.extend(unwritten.into_iter().rev());
    }
    has_tie.then_some(order)
}

/// A new variable that takes over the name, and all else that NVPTX reads.
fn remake(old: Variable<'_>) -> Variable<'_> {
    let (module, name) = (old.module(), old.name());
    old.rename("");
    let value = old.initializer().unwrap_or_else(|| module.undef(old.value_type()));
    let new = module.add_variable(&name, value, old.address_space());
    if old.is_declaration() {
        new.drop_initializer();
    } else if old.is_exported() {
        new.set_linkage(Linkage::External);
    }
    new.set_constant(old.is_constant());
    new.set_alignment(old.alignment());
    if old.is_externally_initialized() {
        new.set_externally_initialized();
    }
    new
}
