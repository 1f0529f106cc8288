//! Lets statics point to themselves and to each other.
//!
//! A PTX initializer may name only what is declared above it, and NVPTX gives up on a cycle. So one
//! variable of each cycle is declared `.extern` first, and defined `.visible` later.

use std::collections::HashMap;

use crate::analysis::references::held_by;
use crate::error::Error;
use crate::llvm::{Linkage, Module, Variable};
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    code.module.redirect_globals(|module| {
        let variables = back_edge_targets(module);
        code.declared_ahead = variables.iter().map(|variable| variable.name()).collect();
        variables.into_iter().map(|it| (it.global(), declare_ahead(it).global())).collect()
    });
    Ok(())
}

fn declare_ahead(variable: Variable<'_>) -> Variable<'_> {
    let module = variable.module();
    // LLVM drops a leading `\x01`, so these are two values with one symbol.
    let (name, nothing) = (format!("\x01{}", variable.name()), module.undef(variable.value_type()));
    let declaration = module.add_variable(&name, nothing, variable.address_space());
    declaration.drop_initializer();
    declaration.set_alignment(variable.alignment());
    variable.set_linkage(Linkage::External);
    declaration
}

/// Variables without which no cycle of initializers is left, by a depth-first search.
fn back_edge_targets<'m>(module: &'m Module<'m>) -> Vec<Variable<'m>> {
    enum Step<'m> {
        Enter(Variable<'m>),
        Leave(Variable<'m>),
    }
    let mut steps: Vec<_> = module.variables().into_iter().map(Step::Enter).collect();
    let (mut is_open, mut targets) = (HashMap::new(), Vec::new());
    while let Some(step) = steps.pop() {
        match step {
            Step::Enter(variable) if !is_open.contains_key(&variable) => {
                is_open.insert(variable, true);
                steps.push(Step::Leave(variable));
                let referred = held_by(variable).into_iter().filter_map(|it| it.as_variable());
                steps.extend(referred.map(Step::Enter));
            }
            Step::Enter(variable) => {
                // An edge to an open variable closes a cycle. Marking the variable as closed
                // lists it only once, however many edges lead back to it.
                if is_open.insert(variable, false) == Some(true) {
                    targets.push(variable);
                }
            }
            Step::Leave(variable) => drop(is_open.insert(variable, false)),
        }
    }
    targets
}
