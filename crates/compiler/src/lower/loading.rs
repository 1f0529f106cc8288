//! Works out what the loader must know of an image.

use cukiln_formats::stage::Loading;

use crate::llvm::{Module, Value};

/// `stacks` has what is known of the calls.
pub(super) fn describe(module: &Module<'_>, stacks: Loading) -> Loading {
    let is_exported = |variable: &Value| !variable.is_declaration() && variable.is_exported();
    let variables = module.variables().into_iter().filter(is_exported).map(Value::name).collect();
    Loading { variables, ..stacks }
}
