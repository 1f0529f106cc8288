//! Splits PTX into words, strings and punctuation, skipping comments.

use std::ops::Range;

/// A word such as `ld`, `.param` or `%r1`, a quoted string, or one other byte.
#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    /// Its bytes.
    pub text: &'a [u8],
    /// Where it starts in the module.
    pub start: usize,
}

impl Token<'_> {
    /// Where it ends in the module.
    pub fn end(self) -> usize {
        self.start + self.text.len()
    }

    /// Whether it could name a function, variable or label.
    pub fn is_name(self) -> bool {
        is_word_byte(self.text[0]) && !self.text[0].is_ascii_digit()
    }

    /// Its value, where it is a decimal or hexadecimal number.
    pub fn number(self) -> Option<u32> {
        let text = str::from_utf8(self.text).ok()?.trim_end_matches('U');
        match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
            Some(hex) => u32::from_str_radix(hex, 16).ok(),
            None => text.parse().ok(),
        }
    }
}

/// The tokens in `range` of a module. A comment or string that never ends takes the rest.
pub fn tokens(text: &[u8], range: Range<usize>) -> impl Iterator<Item = Token<'_>> {
    let text = &text[..range.end];
    let mut start = range.start;
    std::iter::from_fn(move || {
        loop {
            let rest = &text[start..];
            let (len, is_token) = match rest {
                [] => return None,
                [byte, ..] if byte.is_ascii_whitespace() => (1, false),
                [b'/', b'/', ..] | [b'#', ..] => (run(rest, |byte| byte != b'\n'), false),
                [b'/', b'*', body @ ..] => match body.windows(2).position(|pair| pair == b"*/") {
                    Some(len) => (len + 4, false),
                    // An unterminated comment becomes a token, so that the parser reports an
                    // unfinished statement.
                    None => (rest.len(), true),
                },
                [b'"', ..] => (string_len(rest), true),
                [b'.', word @ ..] => (1 + run(word, is_word_byte), true),
                _ => (run(rest, is_word_byte).max(1), true),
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
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'%')
}

fn run(bytes: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    bytes.iter().take_while(|byte| belongs(**byte)).count()
}

fn string_len(bytes: &[u8]) -> usize {
    let mut len = 1;
    while let Some(&byte) = bytes.get(len) {
        len += if byte == b'\\' { 2 } else { 1 };
        if byte == b'"' {
            break;
        }
    }
    len.min(bytes.len())
}
