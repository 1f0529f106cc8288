//! Small rewrites of a module's text.

use std::collections::BTreeMap;

use super::lexer::{Token, tokens};
use super::outline;
use crate::text::strip_bom;

/// PTX without a byte order mark before it or NULs after it.
pub fn trim(bytes: &[u8]) -> &[u8] {
    let mut text = strip_bom(bytes);
    while let [rest @ .., 0] = text {
        text = rest;
    }
    text
}

/// The module with `.version` lowered to `newest`, and the version that it had. `None` where it is
/// no newer already.
///
/// NVIDIA's compilers access a volatile local variable with `ld.volatile.local`, which needs PTX ISA
/// 9.1. No other thread sees local memory, so for an older ISA the `.volatile` is dropped.
pub fn with_version(text: &[u8], newest: (u32, u32)) -> Option<(Vec<u8>, (u32, u32))> {
    let header: Vec<_> = tokens(text, 0..text.len()).take(3).collect();
    let own = outline::version(&mut header.iter().copied()).filter(|own| *own > newest)?;
    let number = format!("{}.{}", newest.0, newest.1);
    let mut older = [&text[..header[1].start], number.as_bytes()].concat();
    let mut copied = header[2].end();
    let words: Vec<_> = tokens(text, copied..text.len()).collect();
    for pair in words.windows(2).filter(|_| newest < (9, 1)) {
        if pair[0].text == b".volatile" && pair[1].text == b".local" {
            older.extend(&text[copied..pair[0].start]);
            copied = pair[0].end();
        }
    }
    older.extend(&text[copied..]);
    Some((older, own))
}

/// A function's tokens, with its labels numbered in order of appearance.
///
/// Compilers put the function's index in the module into each label. Without renumbering, adding a
/// kernel would seem to change every kernel after it.
pub fn canonical(code: &[u8]) -> Vec<u8> {
    let mut labels = BTreeMap::new();
    let mut out = Vec::new();
    for Token { text, .. } in tokens(code, 0..code.len()) {
        if text.starts_with(b"$L__") || text.starts_with(b"__local_depot") {
            let next = labels.len();
            out.extend(format!("${}", labels.entry(text).or_insert(next)).bytes());
        } else {
            out.extend(text);
        }
        out.push(b' ');
    }
    out
}
