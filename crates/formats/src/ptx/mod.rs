//! Reads as much of PTX as it takes to list its kernels, to follow their symbols and to join modules.

mod lexer;
mod merge;
mod outline;
mod program;

use std::collections::BTreeMap;

use lexer::{Token, tokens};
pub use merge::merge;
use outline::{Kind, Outline};
pub use program::Program;

use crate::arch::{Arch, Variant};
use crate::inventory::{Entry, Inventory};
use crate::text::strip_bom;

/// PTX without a byte order mark before it or NULs after it.
pub fn trim(bytes: &[u8]) -> &[u8] {
    let mut text = strip_bom(bytes);
    while let [rest @ .., 0] = text {
        text = rest;
    }
    text
}

/// Whether PTX for `ptx` runs on every GPU that an image for `output` claims.
pub fn can_target(ptx: Arch, output: Arch) -> bool {
    ptx.to_virtual().runs_on(output.cc)
        && match ptx.variant {
            Variant::Portable => true,
            Variant::Family => !output.is_virtual || output.variant != Variant::Portable,
            Variant::Specific => output.variant == Variant::Specific,
        }
}

/// The module with `.version` lowered to `newest`, and the version that it had. `None` where it is
/// no newer already.
///
/// NVIDIA's compilers give a volatile local variable `ld.volatile.local`, which is new in ISA 9.1.
/// No other thread sees local memory, so it becomes the plain access that they wrote until then.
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
/// Compilers put the function's position in the module into each label, so without this a new
/// kernel would seem to change all that follow it.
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

pub(crate) fn inventory(bytes: &[u8]) -> Result<Inventory, String> {
    let text = trim(bytes);
    let skipped = bytes.len() - strip_bom(bytes).len();
    let outline = Outline::parse(text)?;
    let mut entries = BTreeMap::new();
    for item in outline.items.iter().filter(|item| item.kind == Kind::Entry) {
        let Some(body) = item.body else { continue };
        let name = String::from_utf8_lossy(item.name).into_owned();
        let parameters = parameter_sizes(tokens(text, item.span.start..body))
            .filter(|_| !name.is_empty())
            .ok_or_else(|| format!("the declaration of the kernel {name:?} is malformed"))?;
        let code = item.span.start + skipped..item.span.end + skipped;
        let weak = item.linkage.is_some_and(|linkage| linkage.text == b".weak");
        entries.insert(name, Entry { parameters, weak, code, resources: None });
    }
    Ok(Inventory { arch: outline.arch, relocatable: false, entries })
}

fn parameter_sizes<'a>(header: impl Iterator<Item = Token<'a>>) -> Option<Vec<u32>> {
    let list: Vec<_> = header.take_while(|token| token.text != b")").collect();
    list.split(|token| token.text == b".param").skip(1).map(parameter_size).collect()
}

fn parameter_size(declaration: &[Token<'_>]) -> Option<u32> {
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
