//! Lets statics point to themselves and to each other.
//!
//! A PTX initializer may name only what is declared above it, and NVPTX gives up on a cycle. So one
//! variable of each cycle is declared `.extern` first, and defined `.visible` later.

use std::collections::HashMap;

use crate::graph::collect_globals;
use crate::llvm::{Kind, Linkage, Module, Value};

/// Redirects the uses of those variables to declarations, and returns their names.
pub(super) fn declare_ahead(module: &Module<'_>) -> Vec<String> {
    let declare = |variable: Value| {
        let name = variable.name();
        // LLVM drops a leading `\x01`, so these are two values with one symbol.
        let declaration = module.add_variable(
            &format!("\x01{name}"),
            variable.value_type().undefined(),
            variable.address_space(),
        );
        declaration.drop_initializer();
        declaration.set_alignment(variable.alignment());
        variable.redirect_uses(declaration);
        variable.set_linkage(Linkage::EXTERNAL);
        name
    };
    back_edge_targets(module).into_iter().map(declare).collect()
}

/// Variables without which no cycle of initializers is left, by a depth-first search.
fn back_edge_targets(module: &Module<'_>) -> Vec<Value> {
    enum Step {
        Enter(Value),
        Leave(Value),
    }
    let mut steps: Vec<_> = module.variables().into_iter().map(Step::Enter).collect();
    let (mut is_open, mut targets) = (HashMap::new(), Vec::new());
    while let Some(step) = steps.pop() {
        match step {
            Step::Enter(variable) if !is_open.contains_key(&variable) => {
                is_open.insert(variable, true);
                steps.push(Step::Leave(variable));
                let mut referred = Vec::new();
                variable.initializer().inspect(|value| collect_globals(*value, &mut referred));
                referred.retain(|global| global.kind() == Kind::VARIABLE);
                steps.extend(referred.into_iter().map(Step::Enter));
            }
            Step::Enter(variable) => {
                // Closing it early lists it once, however many edges lead back to it.
                if is_open.insert(variable, false) == Some(true) {
                    targets.push(variable);
                }
            }
            Step::Leave(variable) => drop(is_open.insert(variable, false)),
        }
    }
    targets
}

/// Gives each of those declarations its definition's type, as the assembler demands. NVPTX declares
/// an aggregate as bytes, but defines one that holds addresses as words.
pub(super) fn match_declarations(ptx: String, names: &[String]) -> String {
    if names.is_empty() {
        return ptx;
    }
    let heads = ptx.lines().filter_map(|line| head(line, ".visible"));
    let definitions: HashMap<_, _> =
        heads.filter(|(name, _)| names.iter().any(|it| it == name)).collect();
    let rewrite = |line: &str| {
        let definition = head(line, ".extern").and_then(|(name, _)| definitions.get(name));
        definition.map_or_else(|| format!("{line}\n"), |head| format!(".extern .global{head};\n"))
    };
    ptx.lines().map(rewrite).collect()
}

/// The name of the variable that a line declares with `linkage`, and its alignment, type and name.
fn head<'a>(line: &'a str, linkage: &str) -> Option<(&'a str, &'a str)> {
    let rest = line.strip_prefix(linkage)?.strip_prefix(" .global")?;
    let head = rest.split(['=', ';']).next()?.trim_end();
    Some((head.rsplit(' ').next()?.split('[').next()?, head))
}
