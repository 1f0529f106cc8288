//! Describes what a closure has captured as references.
//!
//! rustc gives such a variable a way through the closure's memory, but cuda-gdb 13.0 evaluates `DW_OP_deref`
//! in the host's. So the code goes that way as it starts, and keeps the address in its frame.

use super::arguments;
use super::metadata::{GENERIC, Nodes, fields};
use crate::llvm::Function;

/// The `DILocalVariable` that a line declares with such a way, and the lines to put in its place.
/// `number` is unique in the function.
pub(super) fn rewrite<'a>(
    closure: Function<'_>,
    line: &'a str,
    number: usize,
    nodes: &Nodes<'_>,
) -> Option<(&'a str, String)> {
    let record = line.trim_start().strip_prefix("#dbg_declare")?;
    let [base, variable, expression, place] = fields(record)[..] else { return None };
    let is_in_argument =
        arguments::number_of(base, closure).is_some() && nodes.field(variable, "arg").is_none();
    if expression == "!DIExpression()" && !is_in_argument {
        return None;
    }
    let (mut operations, mut steps) =
        (fields(expression).into_iter().filter(|it| !it.is_empty()), Vec::new());
    let name = |step: usize| format!("%capture.{number}.{step}");
    let mut address = base.to_owned();
    while let Some(operation) = operations.next() {
        let instruction = match operation {
            "DW_OP_deref" => format!("load ptr, {address}"),
            "DW_OP_plus_uconst" => {
                format!("getelementptr i8, {address}, i64 {}", operations.next()?)
            }
            _ => return None,
        };
        address = format!("ptr {}", name(steps.len()));
        steps.push(format!("{} = {instruction}\n", name(steps.len())));
    }
    let (slot, steps) = (name(steps.len()), steps.concat());
    let declaration = format!("#dbg_declare(ptr {slot}, {variable}, !DIExpression(), {place})");
    Some((
        variable,
        format!("{slot} = alloca ptr\n{steps}store {address}, ptr {slot}\n{declaration}"),
    ))
}

/// The new type of such a variable.
pub(super) fn reference_to(variable: &str, nodes: &Nodes<'_>) -> String {
    let ty = nodes.field(variable, "type").unwrap_or("null");
    format!(
        "!DIDerivedType(tag: DW_TAG_reference_type, baseType: {ty}, size: 64, dwarfAddressSpace: {GENERIC})"
    )
}
