//! A generated kernel, as a tree that can be printed and cut down.

use std::fmt;

use crate::types::Type;

/// What a kernel exercises, which decides how the host computes its results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    /// Threads work alone, and none panics.
    Values,
    /// Some threads fail a check, and report zeros.
    Checks,
    /// Threads share memory, so the host needs the CPU executor.
    Blocks,
}

impl Family {
    pub fn of(seed: u64) -> Self {
        match seed % 8 {
            6 => Self::Checks,
            7 => Self::Blocks,
            _ => Self::Values,
        }
    }
}

/// Rust code that has a defined value for any values of its children.
#[derive(Clone, Debug)]
pub struct Expr {
    pub ty: Type,
    /// Its text, with a `$` for each child. Names that it binds for them start with `b`.
    pub template: String,
    pub children: Vec<Expr>,
    /// Whether it lies in a nested function, which cannot name the kernel's inputs.
    pub is_nested: bool,
}

pub fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|letter: char| !letter.is_ascii_alphanumeric())
}

impl Expr {
    /// It and all below it, parents first.
    pub fn nodes(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.children.iter().flat_map(Self::nodes)).collect()
    }

    /// The node with that place in [`Self::nodes`].
    pub fn node_mut(&mut self, mut number: usize) -> Option<&mut Self> {
        if number == 0 {
            return Some(self);
        }
        number -= 1;
        self.children.iter_mut().find_map(|child| {
            let size = child.nodes().len();
            match number.checked_sub(size) {
                Some(rest) => {
                    number = rest;
                    None
                }
                None => child.node_mut(number),
            }
        })
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = self.template.split('$');
        f.write_str(parts.next().unwrap_or_default())?;
        self.children.iter().zip(parts).try_for_each(|(child, text)| {
            let is_name = child.template.chars().all(|letter| letter.is_ascii_alphanumeric());
            if is_name { write!(f, "{child}{text}") } else { write!(f, "({child}){text}") }
        })
    }
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub name: String,
    pub value: Expr,
    /// Where the thread reports the value, if it does.
    pub slot: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Program {
    pub family: Family,
    /// Each may use those before it.
    pub types: Vec<Type>,
    pub statements: Vec<Statement>,
}

impl Program {
    /// Drops the statements whose values nothing reports or uses.
    pub fn prune(&mut self) {
        let mut later = String::new();
        self.statements.reverse();
        self.statements.retain(|Statement { name, value, slot }| {
            let is_live = slot.is_some() || words(&later).any(|word| word == name);
            later.extend(is_live.then(|| format!(" {value}")));
            is_live
        });
        self.statements.reverse();
    }

    /// What a reduction makes smaller.
    pub fn size(&self) -> usize {
        let size = |it: &Statement| {
            usize::from(it.slot.is_some())
                + it.value.nodes().len()
                + it.value.to_string().len() / 16
        };
        self.statements.iter().map(size).sum()
    }
}

/// The items of a module with the function `thread`, a [`Thread`](crate::support::Thread).
impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut body, mut reports) = (String::new(), String::new());
        for Statement { name, value, slot } in &self.statements {
            body += &format!("    let {name}: {} = {value};\n", value.ty);
            // A GPU may lose the stores that come just before a trap.
            let place = if self.family == Family::Checks { &mut reports } else { &mut body };
            place.extend(slot.map(|slot| format!("    output[{slot}] = {name}.digest();\n")));
        }
        let mut text = format!(
            "#[inline(always)]\npub fn thread(input: &Input, words: &[u32], bytes: &[u8], \
             quads: &[Quad], [index, rank, steps]: [usize; 3], output: &mut Output) {{\n\
             {body}{reports}}}"
        );
        for (name, items) in self.types.iter().rev().filter_map(Type::definition) {
            if words(&text).any(|word| word == name) {
                text.insert_str(0, &items);
            }
        }
        f.write_str(&text)
    }
}
