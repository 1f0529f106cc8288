//! Joins PTX modules into one, which nvJitLink does only for LTO IR.
//!
//! This resolves symbols and nothing more. What it cannot reconcile, such as two strong
//! definitions or a call that does not match its callee, it leaves for the assembler to refuse.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::lexer::tokens;
use super::outline::{Item, Kind, Outline, SyntaxError};
use super::rewrite::canonical;
use crate::arch::Arch;

/// Modules that cannot be joined.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum MergeError {
    /// One is not PTX.
    #[error(transparent)]
    Syntax(#[from] SyntaxError),
    /// One after the first has a `.debug_info` section.
    #[error("only the first module may have full debug info")]
    DebugInfo,
    /// There are none.
    #[error("there is no module")]
    NoModule,
    /// A `.file` directive is malformed.
    #[error("a `.file` has no number")]
    UnnumberedFile,
}

/// One module that defines all that `modules` do, with each `.extern` bound to its definition.
pub fn merge(modules: &[&[u8]]) -> Result<Vec<u8>, MergeError> {
    let outlines: Vec<_> =
        modules.iter().map(|text| Outline::parse(text)).collect::<Result<_, _>>()?;
    if outlines.iter().skip(1).any(has_dwarf) {
        return Err(MergeError::DebugInfo);
    }
    let definitions = definitions(&outlines);
    let rewriters = rewriters(&outlines)?;

    let mut out = header(&outlines).ok_or(MergeError::NoModule)?;
    let mut written = HashSet::new();
    let mut imports = HashSet::new();
    for (index, outline) in outlines.iter().enumerate() {
        for item in &outline.items {
            let rewriter = &rewriters[index];
            let definition = item.linkage.and_then(|_| definitions.get(item.name));
            match definition {
                // Modules declare the same imports, such as `vprintf`.
                None if item.is_import() => {
                    let shape = (item.kind == Kind::Variable)
                        .then(|| canonical(&outline.text[item.span.clone()]));
                    if imports.insert((item.name, shape)) {
                        rewriter.copy(item.span.clone(), &mut out);
                    }
                }
                None => rewriter.copy(item.span.clone(), &mut out),
                Some(&(home, definition)) => {
                    let chosen = std::ptr::eq(item, definition);
                    if !chosen && is_definition(item) && !item.has_linkage(b".weak") {
                        rewriter.copy(item.span.clone(), &mut out);
                    } else if written.contains(item.name) {
                        continue;
                    } else if item.kind == Kind::Variable && home == index && item.is_import() {
                        // Keep a forward declaration: its module needs it because initialisers refer
                        // to each other.
                        rewriter.copy(item.span.clone(), &mut out);
                    } else if chosen || item.kind == Kind::Variable {
                        // A variable's definition replaces its first declaration.
                        rewriters[home].copy(definition.span.clone(), &mut out);
                        written.insert(item.name);
                    } else {
                        out.extend(&modules[home][prototype(definition)]);
                        out.push(b';');
                    }
                }
            }
            out.push(b'\n');
        }
    }
    Ok(out)
}

fn header(outlines: &[Outline<'_>]) -> Option<Vec<u8>> {
    let (major, minor) = outlines.iter().map(|outline| outline.version).max()?;
    let newest = outlines.iter().map(|outline| outline.arch).max()?;
    let variant = outlines.iter().map(|outline| outline.arch.variant).max()?;
    let arch = Arch { variant, ..newest.to_real() };
    let first = outlines.first()?;
    let debug = tokens(first.text, first.target.clone()).any(|token| token.text == b"debug");
    let debug = if debug { ", debug" } else { "" };
    Some(format!(".version {major}.{minor}\n.target {arch}{debug}\n.address_size 64\n").into())
}

/// DWARF holds file numbers and offsets as plain data, which cannot be renumbered.
fn has_dwarf(outline: &Outline<'_>) -> bool {
    outline.items.iter().any(|item| item.kind == Kind::Section && item.name == b".debug_info")
}

fn is_definition(item: &Item<'_>) -> bool {
    !item.is_import() && (item.kind == Kind::Variable || item.body.is_some())
}

fn prototype(function: &Item<'_>) -> Range<usize> {
    function.span.start..function.body.unwrap_or(function.span.end)
}

/// The module and item that define each shared symbol: the first strong one, else the first weak.
fn definitions<'a>(outlines: &'a [Outline<'a>]) -> HashMap<&'a [u8], (usize, &'a Item<'a>)> {
    let mut chosen = HashMap::new();
    for weak in [false, true] {
        for (index, outline) in outlines.iter().enumerate() {
            for item in &outline.items {
                if item.linkage.is_some()
                    && is_definition(item)
                    && item.has_linkage(b".weak") == weak
                {
                    chosen.entry(item.name).or_insert((index, item));
                }
            }
        }
    }
    chosen
}

/// Copies one module's text, keeping its private names and file numbers apart from the others'.
struct Rewriter<'a> {
    text: &'a [u8],
    renamed: HashSet<&'a [u8]>,
    suffix: String,
    first_file: u64,
}

fn rewriters<'a>(outlines: &[Outline<'a>]) -> Result<Vec<Rewriter<'a>>, MergeError> {
    let is_private = |item: &Item<'_>| item.linkage.is_none() && item.kind != Kind::Entry;
    let items = outlines.iter().flat_map(|outline| &outline.items);
    let mut taken: HashSet<_> =
        items.filter(|item| !is_private(item)).map(|item| item.name).collect();
    let mut first_file = 0;
    let mut rewriters = Vec::new();
    for (index, &Outline { text, ref items, .. }) in outlines.iter().enumerate() {
        let mut private = HashSet::new();
        let mut last_file = 0;
        for item in items.iter().filter(|item| is_private(item)) {
            let mut words = tokens(text, item.span.clone());
            match item.kind {
                Kind::Section => {
                    let words: Vec<_> = words.collect();
                    let labels = words.windows(2).filter(|pair| pair[1].text == b":");
                    private.extend(labels.map(|pair| pair[0].text));
                }
                Kind::Directive if words.next().is_some_and(|word| word.text == b".file") => {
                    let number = words.next().and_then(|word| word.number());
                    last_file = last_file.max(number.ok_or(MergeError::UnnumberedFile)?);
                }
                Kind::Directive => {}
                _ => private.extend([item.name]),
            }
        }
        let renamed = private.into_iter().filter(|name| !taken.insert(name)).collect();
        rewriters.push(Rewriter { text, renamed, suffix: format!("$module{index}"), first_file });
        first_file += u64::from(last_file);
    }
    Ok(rewriters)
}

impl Rewriter<'_> {
    fn copy(&self, range: Range<usize>, out: &mut Vec<u8>) {
        let mut copied = range.start;
        let mut previous: &[u8] = b"";
        for token in tokens(self.text, range.clone()) {
            let names_file = matches!(previous, b".file" | b".loc" | b"inlined_at");
            if let Some(file) = names_file.then(|| token.number()).flatten() {
                out.extend(&self.text[copied..token.start]);
                out.extend((self.first_file + u64::from(file)).to_string().bytes());
                copied = token.end();
            } else if self.renamed.contains(token.text) {
                out.extend(&self.text[copied..token.end()]);
                out.extend(self.suffix.bytes());
                copied = token.end();
            }
            previous = token.text;
        }
        out.extend(&self.text[copied..range.end]);
    }
}
