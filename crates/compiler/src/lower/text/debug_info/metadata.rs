//! The numbered metadata nodes in a module's text, such as `!7 = !DIBasicType(name: "u8", size: 8)`.

use std::collections::HashMap;

/// In PTX's DWARF, the address class of a pointer that may point to any memory.
pub(super) const GENERIC: &str = "12";

/// Each node's text, by its name, such as `!7`.
pub(super) struct Nodes<'a>(HashMap<&'a str, &'a str>);

/// The name and the text of the node that a line defines.
pub(super) fn definition(line: &str) -> Option<(&str, &str)> {
    line.split_once(" = ").filter(|_| line.starts_with('!'))
}

/// The fields between the outer parentheses or braces of a node, or of a debug record.
pub(super) fn fields(text: &str) -> Vec<&str> {
    let (mut fields, mut start, mut depth, mut is_quoted) = (Vec::new(), 0, 0, false);
    // LLVM escapes a quote inside a string as `\22`.
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'(' | b'{' => {
                start = if depth == 0 { at + 1 } else { start };
                depth += 1;
            }
            b')' | b'}' if depth > 1 => depth -= 1,
            b')' | b'}' | b',' if depth == 1 => {
                fields.push(text[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
    }
    fields
}

/// The value of `key: value` in a node's text.
pub(super) fn field<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    fields(text).into_iter().find_map(|it| it.strip_prefix(key)?.strip_prefix(": "))
}

/// The text with another value for a field that it has.
pub(super) fn with_field(text: &str, key: &str, value: &str) -> String {
    let Some(old) = field(text, key) else { return text.to_owned() };
    let start = old.as_ptr().addr() - text.as_ptr().addr();
    [&text[..start], value, &text[start + old.len()..]].concat()
}

impl<'a> Nodes<'a> {
    pub(super) fn of(module: &'a str) -> Self {
        Self(module.lines().filter_map(definition).collect())
    }

    pub(super) fn field(&self, node: &str, key: &str) -> Option<&'a str> {
        field(self.0.get(node)?, key)
    }

    /// The elements of a tuple.
    pub(super) fn list(&self, node: &str) -> Vec<&'a str> {
        let elements = self.0.get(node).map(|text| fields(text)).unwrap_or_default();
        elements.into_iter().filter(|it| !it.is_empty()).collect()
    }

    pub(super) fn bytes_of(&self, ty: &str) -> Option<u64> {
        self.field(ty, "size")?.parse().ok().map(|bits: u64| bits / 8)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_pass_for_a_field() {
        let node = r#"distinct !DIThing(name: "(a, type: !1) }", list: !{!2, !3}, type: !4)"#;
        assert_eq!(
            ["type", "list", "size"].map(|it| field(node, it)),
            [Some("!4"), Some("!{!2, !3}"), None]
        );
        assert_eq!(with_field(node, "type", "!55"), node.replace("!4", "!55"));
    }
}
