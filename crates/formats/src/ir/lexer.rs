//! Splits LLVM's text IR into words, strings and punctuation, skipping comments.

use crate::ptx::lexer::Token;

/// A word keeps its sigil, as in `@f`, `%"a b"` and `!0`.
pub fn tokens(text: &[u8]) -> impl Iterator<Item = Token<'_>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        loop {
            let rest = &text[start..];
            let run = |from: usize, belongs: fn(u8) -> bool| {
                from + rest[from..].iter().take_while(|byte| belongs(**byte)).count()
            };
            // A quote in a string is written `\22`, so the next one ends it.
            let string = |from| (run(from, |byte| byte != b'"') + 1).min(rest.len());
            let (len, is_token) = match rest {
                [] => return None,
                [byte, ..] if byte.is_ascii_whitespace() => (1, false),
                [b';', ..] => (run(0, |byte| byte != b'\n' && byte != b'\r'), false),
                [b'"', ..] => (string(1), true),
                [b'@' | b'%' | b'!', b'"', ..] => (string(2), true),
                [b'@' | b'%' | b'!', ..] => (run(1, is_word_byte), true),
                _ => (run(0, is_word_byte).max(1), true),
            };
            let token = Token { text: &rest[..len], start };
            start += len;
            if is_token {
                return Some(token);
            }
        }
    })
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.' | b'-')
}

/// Whether it opens (1) or closes (-1) a bracket.
pub fn nesting(token: Token<'_>) -> isize {
    match token.text {
        b"(" | b"[" | b"{" | b"<" => 1,
        b")" | b"]" | b"}" | b">" => -1,
        _ => 0,
    }
}

/// Takes a bracket's opening token and all up to its closing one, or else one token.
pub fn group<'a>(tokens: &mut impl Iterator<Item = Token<'a>>) -> impl Iterator<Item = Token<'a>> {
    let mut depth = Some(0);
    std::iter::from_fn(move || {
        let before = depth?;
        let token = tokens.next()?;
        depth = Some(before + nesting(token)).filter(|depth| *depth > 0);
        Some(token)
    })
}

/// The symbol of a token such as `@f` or `@"\66"`.
pub fn symbol(token: Token<'_>) -> Option<String> {
    let name = token.text.strip_prefix(b"@")?;
    let mut rest = name.strip_prefix(b"\"").and_then(|it| it.strip_suffix(b"\"")).unwrap_or(name);
    let mut bytes = Vec::new();
    while let Some(&byte) = rest.split_off_first() {
        let hex = rest.get(..2).filter(|_| byte == b'\\').and_then(|it| str::from_utf8(it).ok());
        let escaped = hex.and_then(|hex| u8::from_str_radix(hex, 16).ok());
        rest = &rest[if escaped.is_some() { 2 } else { 0 }..];
        bytes.push(escaped.unwrap_or(byte));
    }
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
