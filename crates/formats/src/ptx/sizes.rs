//! The sizes of what PTX declares.

use super::lexer::Token;

/// The size in bytes of a parameter or variable, from the tokens of its declaration.
pub fn declared_size(declaration: &[Token<'_>]) -> Option<u32> {
    let mut size = declaration.iter().find_map(|token| type_size(token.text))?;
    for pair in declaration.windows(2) {
        let count = match pair[0].text {
            b"[" => pair[1].number()?,
            b".v2" => 2,
            b".v4" => 4,
            _ => 1,
        };
        size = size.checked_mul(count)?;
    }
    Some(size)
}

fn type_size(name: &[u8]) -> Option<u32> {
    match name {
        b".texref" | b".samplerref" | b".surfref" => Some(8),
        b".f16x2" => Some(4),
        [b'.', b'b' | b's' | b'u' | b'f', bits @ ..] => {
            Some(str::from_utf8(bits).ok()?.parse::<u32>().ok()? / 8)
        }
        _ => None,
    }
}
