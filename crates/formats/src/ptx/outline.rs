//! Finds the header and the top-level statements of a PTX module.

use std::iter::Peekable;
use std::ops::Range;

use super::lexer::{Token, tokens};
use crate::arch::Arch;
use crate::limits::{NESTING, STATEMENTS};

/// Text that is not PTX, as far as this crate reads it.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SyntaxError {
    /// It is binary, or UTF-16.
    #[error("it has a NUL byte, so it is not ASCII text")]
    Nul,
    /// Its first directive is not `.version`.
    #[error("it does not start with `.version`")]
    NoVersion,
    /// Its second directive is not `.target`.
    #[error("it has no `.target sm_NN`")]
    NoTarget,
    /// It is cut short, or its braces do not match.
    #[error("it ends in the middle of a statement")]
    Unfinished,
    /// Its brackets nest too deep.
    #[error("its brackets nest more than {NESTING} deep, which is cukiln's limit")]
    TooDeep,
    /// It has too many top-level statements.
    #[error("it has more than {STATEMENTS} top-level statements, which is cukiln's limit")]
    TooManyStatements,
    /// This `.entry` has no name, or a parameter whose size is unknown.
    #[error("the declaration of the kernel {0:?} is malformed")]
    Kernel(String),
}

/// What a top-level statement declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A kernel.
    Entry,
    /// A device function.
    Function,
    /// A variable in any state space.
    Variable,
    /// A `.section` of debug info.
    Section,
    /// A `.file`, `.pragma` or `.alias`.
    Directive,
}

/// One top-level statement.
#[derive(Clone, Debug)]
pub struct Item<'a> {
    /// What it declares.
    pub kind: Kind,
    /// `.visible`, `.extern`, `.weak` or `.common`. `None` is private to the module.
    pub linkage: Option<Token<'a>>,
    /// Its symbol, or a section's name. Empty for a directive.
    pub name: &'a [u8],
    /// Where it lies in the module.
    pub span: Range<usize>,
    /// Where the `{` of a function's or section's body is.
    pub body: Option<usize>,
}

impl Item<'_> {
    /// Whether its linking directive is `linkage`, such as `.weak`.
    pub fn has_linkage(&self, linkage: &[u8]) -> bool {
        self.linkage.is_some_and(|token| token.text == linkage)
    }

    /// Whether it is `.extern`.
    pub fn is_import(&self) -> bool {
        self.has_linkage(b".extern")
    }
}

/// A module, down to its top-level statements.
#[derive(Clone, Debug)]
pub struct Outline<'a> {
    /// The whole module.
    pub text: &'a [u8],
    /// The numbers of `.version`.
    pub version: (u32, u32),
    /// The `compute_` arch of `.target`.
    pub arch: Arch,
    /// Where `.target` and `.address_size` lie.
    pub target: Range<usize>,
    /// All that follows them.
    pub items: Vec<Item<'a>>,
}

impl<'a> Outline<'a> {
    /// Fails where `text` is not PTX, or is cut short inside a statement.
    pub fn parse(text: &'a [u8]) -> Result<Self, SyntaxError> {
        if text.contains(&0) {
            return Err(SyntaxError::Nul);
        }
        let mut tokens = tokens(text, 0..text.len()).peekable();
        let version = version(&mut tokens).ok_or(SyntaxError::NoVersion)?;
        let (arch, target) = target(&mut tokens).ok_or(SyntaxError::NoTarget)?;
        let mut items = Vec::new();
        while let Some(first) = tokens.next() {
            if items.len() == STATEMENTS {
                return Err(SyntaxError::TooManyStatements);
            }
            let mut depth = 0;
            let item = item(first, &mut tokens, &mut depth);
            let problem =
                || if depth > NESTING { SyntaxError::TooDeep } else { SyntaxError::Unfinished };
            items.push(item.ok_or_else(problem)?);
        }
        Ok(Self { text, version, arch, target, items })
    }
}

pub fn version<'a>(tokens: &mut impl Iterator<Item = Token<'a>>) -> Option<(u32, u32)> {
    tokens.next().filter(|token| token.text == b".version")?;
    let major = tokens.next()?.number()?;
    let minor = str::from_utf8(tokens.next()?.text).ok()?.strip_prefix('.')?.parse().ok()?;
    Some((major, minor))
}

fn target<'a>(
    tokens: &mut Peekable<impl Iterator<Item = Token<'a>>>,
) -> Option<(Arch, Range<usize>)> {
    let start = tokens.next().filter(|token| token.text == b".target")?.start;
    let mut arch = None;
    loop {
        let word = tokens.next()?;
        arch = arch.or(str::from_utf8(word.text).ok()?.parse::<Arch>().ok());
        if tokens.next_if(|token| token.text == b",").is_none() {
            let last = match tokens.next_if(|token| token.text == b".address_size") {
                Some(_) => tokens.next()?,
                None => word,
            };
            return Some((arch?.to_virtual(), start..last.end()));
        }
    }
}

/// Where there is no statement, `depth` is left at that of the brackets where it stopped.
fn item<'a>(
    first: Token<'a>,
    rest: &mut Peekable<impl Iterator<Item = Token<'a>>>,
    depth: &mut usize,
) -> Option<Item<'a>> {
    let span = first.start..first.end();
    let mut item = Item { kind: Kind::Variable, linkage: None, name: b"", span, body: None };
    match first.text {
        b".file" => {
            // The one statement here with no terminator: an index, a name, perhaps two numbers.
            item.span.end = rest.nth(1)?.end();
            while rest.next_if(|token| token.text == b",").is_some() {
                item.span.end = rest.next()?.end();
            }
            return Some(Item { kind: Kind::Directive, ..item });
        }
        b".section" => (item.kind, item.name) = (Kind::Section, rest.next()?.text),
        b".pragma" | b".alias" => item.kind = Kind::Directive,
        _ => {}
    }

    let mut token = first;
    loop {
        match token.text {
            b"{" if *depth == 0 && item.kind != Kind::Variable => {
                (item.body, *depth) = (Some(token.start), 1);
            }
            b"{" | b"(" => *depth += 1,
            b"}" | b")" => *depth = depth.checked_sub(1)?,
            _ if *depth > 0 => {}
            b";" => break,
            b".entry" => item.kind = Kind::Entry,
            b".func" => item.kind = Kind::Function,
            b".visible" | b".extern" | b".weak" | b".common" => item.linkage = Some(token),
            // A pragma between a kernel's parameters and its body has a `;` of its own.
            b".pragma" if item.kind != Kind::Directive => {
                rest.find(|token| token.text == b";")?;
            }
            _ if item.name.is_empty() && item.kind != Kind::Directive && token.is_name() => {
                item.name = token.text;
            }
            _ => {}
        }
        if *depth == 0 && item.body.is_some() {
            break;
        }
        token = rest.next().filter(|_| *depth <= NESTING)?;
    }
    item.span.end = token.end();
    Some(item)
}
