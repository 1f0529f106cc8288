//! Removes the functions that no kernel reaches.

use std::collections::{HashMap, HashSet};

use super::lexer::tokens;
use super::outline::{Kind, Outline, SyntaxError};

/// The module with only the functions that its kernels and variables refer to, however indirectly.
/// Every line keeps its number.
pub fn without_unreached(text: &[u8]) -> Result<Vec<u8>, SyntaxError> {
    let items = Outline::parse(text)?.items;
    let (functions, mut pending): (Vec<_>, Vec<_>) =
        items.iter().partition(|item| item.kind == Kind::Function);
    let mut unreached: HashMap<_, Vec<_>> = HashMap::new();
    functions.iter().for_each(|&item| unreached.entry(item.name).or_default().push(item));
    while let Some(item) = pending.pop() {
        let words: HashSet<_> = tokens(text, item.span.clone()).map(|token| token.text).collect();
        pending.extend(words.iter().filter_map(|word| unreached.remove(word)).flatten());
    }
    let (mut out, mut copied) = (Vec::with_capacity(text.len()), 0);
    for item in functions.iter().filter(|item| unreached.contains_key(item.name)) {
        out.extend(&text[copied..item.span.start]);
        out.extend(text[item.span.clone()].iter().filter(|byte| **byte == b'\n'));
        copied = item.span.end;
    }
    out.extend(&text[copied..]);
    Ok(out)
}
