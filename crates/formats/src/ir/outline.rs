//! Finds the kernels and the `@llvm.used` of a module. What is malformed is left for libNVVM to refuse.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::lexer::{group, nesting, symbol, tokens};
use crate::limits::NESTING;
use crate::ptx::lexer::Token;

/// libNVVM takes bitcode too, whatever its file is called.
const BITCODE_MAGICS: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];

/// IR that would overflow libNVVM's stack.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("its brackets or pointer types nest more than {NESTING} deep, which is cukiln's limit")]
pub struct TooDeep;

/// A function that `!nvvm.annotations` or the `ptx_kernel` convention makes a kernel.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// Whether other modules may define it too, as with a C++ template.
    pub weak: bool,
    /// Its function type, a star and its name, as `@llvm.used` lists it.
    address: Vec<u8>,
}

/// The initialiser of `@llvm.used`.
#[derive(Clone, Debug)]
struct Used {
    /// Where the array type's length is written.
    length: Range<usize>,
    count: u32,
    /// Where its opening bracket or its `zeroinitializer` is.
    opening: Range<usize>,
    symbols: BTreeSet<String>,
}

/// A module, down to its kernels.
#[derive(Clone, Debug)]
pub struct Outline<'a> {
    text: &'a [u8],
    /// The kernels that it defines, by symbol.
    pub kernels: BTreeMap<String, Kernel>,
    used: Option<Used>,
}

impl<'a> Outline<'a> {
    /// Bitcode shows no kernel.
    pub fn parse(text: &'a [u8]) -> Result<Self, TooDeep> {
        let mut outline = Self { text, kernels: BTreeMap::new(), used: None };
        if BITCODE_MAGICS.iter().any(|magic| text.starts_with(magic)) {
            return Ok(outline);
        }
        check_nesting(text)?;
        let mut marked = BTreeSet::new();
        let mut listed = BTreeSet::new();
        let mut annotations = Vec::new();
        let mut rest = tokens(text).peekable();
        while let Some(token) = rest.next() {
            if token.text == b"define" {
                let Some((name, kernel, is_kernel)) = function(&mut rest) else { continue };
                marked.extend(is_kernel.then(|| name.clone()));
                outline.kernels.insert(name, kernel);
            } else if rest.next_if(|next| next.text == b"=").is_none() {
                continue;
            } else if symbol(token).is_some_and(|name| name == "llvm.used") {
                outline.used = used(&mut rest);
            } else if token.text.starts_with(b"!") {
                rest.next_if(|next| next.text == b"distinct");
                if rest.next_if(|next| next.text == b"!").is_none() {
                    continue;
                }
                if token.text == b"!nvvm.annotations" {
                    listed.extend(group(&mut rest).map(|node| node.text));
                } else {
                    annotations.extend(annotated_kernel(&mut rest).map(|name| (token.text, name)));
                }
            }
        }
        let annotations = annotations.into_iter().filter(|(node, _)| listed.contains(node));
        marked.extend(annotations.map(|(_, name)| name));
        outline.kernels.retain(|name, _| marked.contains(name));
        Ok(outline)
    }

    /// The module with each kernel in `@llvm.used`, without which a link drops it. Every line keeps
    /// its number.
    pub fn rooted(&self) -> Cow<'a, [u8]> {
        let is_used = |name| self.used.as_ref().is_some_and(|used| used.symbols.contains(name));
        // Both of libNVVM's dialects read typed pointers.
        let roots = self.kernels.iter().filter(|(name, _)| !is_used(*name));
        let roots = roots.map(|(_, it)| [b"i8* bitcast (", &it.address[..], b" to i8*)"].concat());
        let roots: Vec<_> = roots.collect();
        let (text, added, list) = (self.text, roots.len(), roots.join(&b", "[..]));
        Cow::Owned(match &self.used {
            _ if added == 0 => return Cow::Borrowed(text),
            None => {
                let head = format!("\n@llvm.used = appending global [{added} x i8*] [");
                [text, head.as_bytes(), &list, b"], section \"llvm.metadata\"\n"].concat()
            }
            Some(Used { length, count, opening, .. }) => {
                let total = (*count as usize + added).to_string();
                let tail: &[u8] = match (&text[opening.clone()], count) {
                    (b"[", 0) => b"",
                    (b"[", _) => b", ",
                    _ => b"]",
                };
                let (before, between) = (&text[..length.start], &text[length.end..opening.start]);
                [before, total.as_bytes(), between, b"[", &list, tail, &text[opening.end..]]
                    .concat()
            }
        })
    }
}

fn check_nesting(text: &[u8]) -> Result<(), TooDeep> {
    let (mut depth, mut stars) = (0usize, 0);
    for token in tokens(text) {
        depth = depth.saturating_add_signed(nesting(token));
        stars = if token.text == b"*" { stars + 1 } else { 0 };
        if depth.max(stars) > NESTING {
            return Err(TooDeep);
        }
    }
    Ok(())
}

/// From the tokens after `define`: the symbol, and whether it has a kernel's calling convention.
fn function<'a>(rest: &mut impl Iterator<Item = Token<'a>>) -> Option<(String, Kernel, bool)> {
    let (mut weak, mut is_kernel, mut previous) = (false, false, &b""[..]);
    let name = rest.find(|token| {
        weak |= token.text.starts_with(b"weak") || token.text.starts_with(b"linkonce");
        is_kernel |=
            matches!((previous, token.text), (_, b"ptx_kernel" | b"cc71") | (b"cc", b"71"));
        previous = token.text;
        token.text.starts_with(b"@")
    })?;
    let address = [b"void (", &parameter_types(rest)[..], b")* ", name.text].concat();
    Some((symbol(name)?, Kernel { weak, address }, is_kernel))
}

/// A parameter list without its brackets, attributes and names.
fn parameter_types<'a>(rest: &mut impl Iterator<Item = Token<'a>>) -> Vec<u8> {
    let mut list = group(rest).skip(1).peekable();
    let mut types = Vec::new();
    let (mut is_first, mut in_type) = (true, true);
    while let Some(next) = list.peek().map(|token| token.text).filter(|text| *text != b")") {
        let ends = next == b",";
        in_type = is_first || ends || (in_type && matches!(next, b"*" | b"addrspace" | b"("));
        is_first = ends;
        for token in group(&mut list).filter(|_| in_type) {
            types.extend(token.text.iter().chain(b" "));
        }
    }
    types
}

/// The function that a node such as `{void ()* @f, !"maxntidx", i32 32, !"kernel", i32 1}` marks.
fn annotated_kernel<'a>(rest: &mut impl Iterator<Item = Token<'a>>) -> Option<String> {
    let (mut name, mut is_kernel, mut recent) = (None, false, [&b""[..]; 4]);
    for token in group(rest) {
        name = name.or_else(|| symbol(token));
        recent = [recent[1], recent[2], recent[3], token.text];
        is_kernel |= matches!(recent, [b"!\"kernel\"", b",", _, b"1"]);
    }
    name.filter(|_| is_kernel)
}

/// From the tokens after `@llvm.used =`.
fn used<'a>(rest: &mut impl Iterator<Item = Token<'a>>) -> Option<Used> {
    let mut rest = rest.skip_while(|token| token.text != b"[").peekable();
    let length = group(&mut rest).skip(1).reduce(|first, _| first)?;
    let opening = *rest.peek()?;
    Some(Used {
        length: length.start..length.end(),
        count: length.number()?,
        opening: opening.start..opening.end(),
        symbols: group(&mut rest).filter_map(symbol).collect(),
    })
}
