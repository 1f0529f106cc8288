//! Describes each static in GPU memory as what it holds.

use super::metadata::Nodes;
use crate::llvm::Module;
use crate::symbol::address_space;

/// A static in GPU memory.
pub(super) struct Static<'a> {
    /// Its `DIGlobalVariableExpression`.
    pub(super) expression: &'a str,
    /// Its `DIGlobalVariable`.
    pub(super) variable: &'a str,
    /// The type of what it holds. rustc gave it that of the header which stood for it.
    pub(super) contents: String,
}

/// `text` is the module's.
pub(super) fn of<'a>(module: &Module<'_>, text: &'a str, nodes: &Nodes<'a>) -> Vec<Static<'a>> {
    let lines = text.lines().filter(|line| line.starts_with('@'));
    let described = module.variables().into_iter().zip(lines).filter_map(|(storage, line)| {
        let (_, expression) =
            line.rsplit_once(", !dbg ").filter(|_| storage.address_space() > 0)?;
        let variable = nodes.field(expression, "var")?;
        let parameters = nodes.field(nodes.field(variable, "type")?, "templateParams")?;
        let element = nodes.field(nodes.list(parameters).first()?, "type")?;
        let (bytes, each) = (module.size_of(storage.value_type()), nodes.bytes_of(element)?);
        let contents = match storage.address_space() {
            address_space::SHARED => format!(
                "!DICompositeType(tag: DW_TAG_array_type, baseType: {element}, size: {}, \
                 elements: !{{!DISubrange(count: {}, lowerBound: 0)}})",
                bytes * 8,
                bytes.checked_div(each)?
            ),
            _ => element.to_owned(),
        };
        Some(Static { expression, variable, contents })
    });
    described.collect()
}
