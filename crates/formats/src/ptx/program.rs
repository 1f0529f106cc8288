//! The PTX modules of one link, and what each kernel reaches in them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;

use super::lexer::{Token, tokens};
use super::outline::{Item, Kind, Outline, SyntaxError};
use super::sizes::declared_size;

/// The functions that the driver binds when it loads an image.
const DRIVER_FUNCTIONS: [&[u8]; 4] = [b"vprintf", b"malloc", b"free", b"__assertfail"];

/// Modules that are linked together.
pub struct Program<'a>(Vec<Outline<'a>>);

/// A function or variable.
struct Symbol<'a> {
    module: usize,
    item: &'a Item<'a>,
    words: HashSet<&'a [u8]>,
}

impl<'a> Program<'a> {
    /// Fails where a module is not PTX.
    pub fn parse(modules: impl IntoIterator<Item = &'a [u8]>) -> Result<Self, SyntaxError> {
        modules.into_iter().map(Outline::parse).collect::<Result<_, _>>().map(Self)
    }

    /// Whether it defines all that it declares, apart from what the driver provides.
    pub fn is_self_contained(&self) -> bool {
        let exports = self.items().filter(|(_, item)| item.linkage.is_some() && !item.is_import());
        let defined: HashSet<_> = exports.map(|(_, item)| item.name).collect();
        self.items().filter(|(_, item)| item.is_import()).all(|(module, item)| {
            defined.contains(item.name)
                || DRIVER_FUNCTIONS.contains(&item.name)
                || self.dynamic_shared_alignment(module, item).is_some()
        })
    }

    /// The kernels that reach a symbol, an instruction or a pragma called `word`.
    pub fn kernels_reaching(&self, word: &str) -> Vec<String> {
        let mut kernels = Vec::new();
        self.for_each_kernel(|kernel, reached| {
            if reached.iter().any(|symbol| symbol.words.contains(word.as_bytes())) {
                kernels.push(kernel);
            }
        });
        kernels
    }

    /// The kernels that reach a line, counted from 1, of the only module.
    pub fn kernels_reaching_line(&self, line: usize) -> Vec<String> {
        let [outline] = &self.0[..] else { return Vec::new() };
        let lines = outline.text.split_inclusive(|byte| *byte == b'\n');
        let end: usize = lines.take(line).map(<[u8]>::len).sum();
        let item = outline.items.iter().rfind(|item| item.span.start < end);
        item.map(|it| self.kernels_reaching(&String::from_utf8_lossy(it.name))).unwrap_or_default()
    }

    /// The alignment that each kernel with dynamic shared memory asks of it.
    pub fn dynamic_shared_alignments(&self) -> BTreeMap<String, u32> {
        let mut alignments = BTreeMap::new();
        if self.items().any(|(module, item)| self.dynamic_shared_alignment(module, item).is_some())
        {
            self.for_each_kernel(|kernel, reached| {
                let asked = reached.iter();
                let asked =
                    asked.filter_map(|it| self.dynamic_shared_alignment(it.module, it.item));
                alignments.extend(asked.max().map(|alignment| (kernel, alignment)));
            });
        }
        alignments
    }

    /// The modules' text, with each static `.shared` variable of `kernels` padded to a multiple of
    /// that kernel's alignment. In whatever order the variables are laid out, they then end aligned.
    pub fn pad_static_shared(&self, kernels: &BTreeMap<String, u32>) -> Vec<Vec<u8>> {
        let mut multiples = BTreeMap::new();
        self.for_each_kernel(|kernel, reached| {
            let Some(&multiple) = kernels.get(&kernel) else { return };
            for Symbol { module, item, .. } in reached.iter().filter(|it| !it.item.is_import()) {
                let known = multiples.entry((*module, item.span.start, item.span.end)).or_insert(1);
                *known = multiple.max(*known);
            }
        });
        let mut texts: Vec<_> = self.0.iter().map(|outline| outline.text.to_vec()).collect();
        // Edit from the end of the text, so that the offsets of the remaining edits stay valid.
        for (&(module, start, end), &multiple) in multiples.iter().rev() {
            let words: Vec<_> = tokens(self.0[module].text, start..end).collect();
            for statement in words.rsplit(|token| matches!(token.text, b";" | b"{" | b"}")) {
                if let Some((range, length)) = padded_length(statement, multiple) {
                    texts[module].splice(range, format!("[{length}]").into_bytes());
                }
            }
        }
        texts
    }

    fn items(&self) -> impl Iterator<Item = (usize, &Item<'a>)> {
        let modules = self.0.iter().enumerate();
        modules.flat_map(|(module, outline)| outline.items.iter().map(move |item| (module, item)))
    }

    /// The alignment of dynamic shared memory, if `item` declares it: an `.extern .shared` array
    /// with no length.
    fn dynamic_shared_alignment(&self, module: usize, item: &Item<'_>) -> Option<u32> {
        if item.kind != Kind::Variable || !item.is_import() {
            return None;
        }
        let words: Vec<_> = tokens(self.0[module].text, item.span.clone()).collect();
        let after = |word: &[u8]| words.iter().skip_while(|token| token.text != word).nth(1);
        (after(b".shared").is_some() && after(b"[")?.text == b"]")
            .then(|| after(b".align").and_then(|token| token.number()).unwrap_or(1).max(1))
    }

    /// Calls `visit` with each kernel and the symbols that it can reach. That is an over-estimate:
    /// private names of different modules are not told apart, and an indirect call reaches every
    /// function.
    fn for_each_kernel(&self, mut visit: impl FnMut(String, &[&Symbol<'_>])) {
        let mut symbols: HashMap<_, Vec<_>> = HashMap::new();
        for (module, item) in self.items() {
            if matches!(item.kind, Kind::Entry | Kind::Function | Kind::Variable) {
                let words = tokens(self.0[module].text, item.span.clone()).map(unquoted);
                let symbol = Symbol { module, item, words: words.collect() };
                symbols.entry(item.name).or_default().push(symbol);
            }
        }
        let names = |kind| {
            self.items().filter(move |(_, item)| item.kind == kind).map(|(_, item)| item.name)
        };
        for kernel in names(Kind::Entry).collect::<BTreeSet<_>>() {
            let (mut pending, mut seen, mut reached) = (vec![kernel], HashSet::new(), Vec::new());
            while let Some(name) = pending.pop() {
                let Some(found) = symbols.get(name).filter(|_| seen.insert(name)) else { continue };
                for symbol in found {
                    reached.push(symbol);
                    pending.extend(&symbol.words);
                    if symbol.words.contains(&b".callprototype"[..]) {
                        pending.extend(names(Kind::Function));
                    }
                }
            }
            visit(String::from_utf8_lossy(kernel).into_owned(), &reached);
        }
    }
}

fn unquoted(Token { text, .. }: Token<'_>) -> &[u8] {
    text.strip_prefix(b"\"").and_then(|text| text.strip_suffix(b"\"")).unwrap_or(text)
}

/// Where the `[N]` of a shared variable's declaration is or would go, and the `N` that makes its
/// size a multiple of `multiple`. `None` for any other statement, and for one of several variables
/// or dimensions.
fn padded_length(statement: &[Token<'_>], multiple: u32) -> Option<(Range<usize>, u32)> {
    let start = statement.iter().position(|token| token.text == b".shared")?;
    // Skip an instruction such as `ld.shared`, where `.shared` directly follows the word before.
    if statement[..start].last().is_some_and(|word| word.end() == statement[start].start) {
        return None;
    }
    let declaration = &statement[start..];
    let name = declaration.iter().position(|token| token.is_name())?;
    let (element, rest) = declaration.split_at(name + 1);
    let range = match rest {
        [] => element[name].end()..element[name].end(),
        [open, _, close] if open.text == b"[" => open.start..close.end(),
        _ => return None,
    };
    let size = declared_size(declaration)?.checked_next_multiple_of(multiple)?;
    Some((range, size.checked_div(declared_size(element)?)?))
}
