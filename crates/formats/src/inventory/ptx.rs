//! Reads a PTX module's arch, kernels and parameters.

use std::collections::BTreeMap;

use super::model::{Entry, Inventory};
use crate::ptx::lexer::{Token, tokens};
use crate::ptx::outline::{Kind, Outline};
use crate::ptx::sizes::declared_size;
use crate::ptx::{SyntaxError, trim};
use crate::text::strip_bom;

pub(super) fn inventory(bytes: &[u8]) -> Result<Inventory, SyntaxError> {
    let text = trim(bytes);
    let skipped = bytes.len() - strip_bom(bytes).len();
    let outline = Outline::parse(text)?;
    let mut entries = BTreeMap::new();
    for item in outline.items.iter().filter(|item| item.kind == Kind::Entry) {
        let Some(body) = item.body else { continue };
        let name = String::from_utf8_lossy(item.name).into_owned();
        let parameters = parameter_sizes(tokens(text, item.span.start..body))
            .filter(|_| !name.is_empty())
            .ok_or_else(|| SyntaxError::Kernel(name.clone()))?;
        let code = item.span.start + skipped..item.span.end + skipped;
        let weak = item.has_linkage(b".weak");
        entries.insert(name, Entry { parameters, weak, code, resources: None });
    }
    Ok(Inventory { arch: outline.arch, relocatable: false, entries })
}

fn parameter_sizes<'a>(header: impl Iterator<Item = Token<'a>>) -> Option<Vec<u32>> {
    let list: Vec<_> = header.take_while(|token| token.text != b")").collect();
    list.split(|token| token.text == b".param").skip(1).map(declared_size).collect()
}
