//! Works out what the loader must know of an image.

use std::collections::BTreeMap;

use cukiln_formats::stage::{Calls, Loading};

use crate::llvm::{Module, Value};

pub(super) fn describe(module: &Module<'_>, calls: BTreeMap<String, Calls>) -> Loading {
    let is_exported = |variable: &Value| !variable.is_declaration() && variable.is_exported();
    let variables = module.variables().into_iter().filter(is_exported).map(Value::name).collect();
    Loading { variables, calls, ..Loading::default() }
}
