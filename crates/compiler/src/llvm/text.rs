//! The syntax of text IR.

/// `text` as it must stand between the quotes of a name or a string.
pub(crate) fn escaped(text: &str) -> String {
    let escape = |byte| match byte {
        b'"' | b'\\' | ..b' ' | 0x7f.. => format!("\\{byte:02X}"),
        _ => char::from(byte).to_string(),
    };
    text.bytes().map(escape).collect()
}

/// `text` as a quoted name or string.
pub(crate) fn quoted(text: &str) -> String {
    format!("\"{}\"", escaped(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn users_text_stays_text_in_ir() {
        assert_eq!(quoted("a\"b\\\né"), r#""a\22b\5C\0A\C3\A9""#);
    }
}
