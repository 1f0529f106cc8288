//! The syntax of text IR.

/// `text` as a quoted name or string.
pub(crate) fn quoted(text: &str) -> String {
    let escaped = text.bytes().map(|byte| match byte {
        b'"' | b'\\' | ..b' ' | 0x7f.. => format!("\\{byte:02X}"),
        _ => char::from(byte).to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn users_text_stays_text_in_ir() {
        assert_eq!(quoted("a\"b\\\né"), r#""a\22b\5C\0A\C3\A9""#);
    }
}
