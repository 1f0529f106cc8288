//! Works out what the loader must know of an image.

use std::collections::HashSet;

use cukiln_formats::stage::{Kernel, Loading};

use super::pipeline::Optimised;
use crate::llvm::{Kind, Value};

/// What a call is taken to need for the registers that it saves.
const CALL_BYTES: u64 = 128;
/// How deep a recursion has room for. The driver reserves the stack for every thread that can be
/// resident, so each KiB takes a quarter of a GiB on an H100.
const RECURSION_DEPTH: u64 = 16;

pub(super) fn describe(code: &Optimised<'_>, kernels: &[Kernel]) -> Loading {
    let Optimised { module, graph, .. } = code;
    let is_exported = |variable: &Value| !variable.is_declaration() && variable.is_exported();
    let recursive: HashSet<_> = code.recursive_functions().collect();
    let frame = |function: &Value| {
        CALL_BYTES
            + function
                .instructions()
                .filter_map(Value::allocated_type)
                .map(|ty| module.size_of(ty))
                .sum::<u64>()
    };
    let stacks = kernels.iter().filter_map(|kernel| {
        let mut functions = graph.reach(module.function(&kernel.entry)?).order;
        functions
            .retain(|function| function.kind() == Kind::FUNCTION && !function.is_declaration());
        let deepest =
            functions.iter().filter(|function| recursive.contains(function)).map(frame).max();
        let is_unknown =
            deepest.is_some() || functions.iter().any(|function| calls_through_pointer(*function));
        let bytes =
            || functions.iter().map(frame).sum::<u64>() + RECURSION_DEPTH * deepest.unwrap_or(0);
        is_unknown.then(|| (kernel.entry.clone(), bytes()))
    });
    Loading {
        variables: module.variables().into_iter().filter(is_exported).map(Value::name).collect(),
        stacks: stacks.collect(),
    }
}

fn calls_through_pointer(function: Value) -> bool {
    let mut callees = function.instructions().filter_map(Value::callee);
    callees.any(|callee| callee.kind() != Kind::FUNCTION && callee.as_assembly().is_none())
}
