//! Names a kernel by its seed and the edits that have reduced it, such as `175.s3.i4`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::generate::generate;
use crate::program::{Expr, Program, words};
use crate::types::Type;

/// Makes a program smaller, and keeps it well defined. Nodes are numbered through all statements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edit {
    /// Reports only this slot.
    Slot(usize),
    /// Reports this slot no more.
    Drop(usize),
    /// Reports only this node's value.
    Root(usize),
    /// Puts this node in the place of its parent.
    Lift(usize),
    /// Puts an input in the place of this node.
    Input(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Case {
    pub seed: u64,
    pub edits: Vec<Edit>,
}

/// Whether `inner` uses a name that only code between it and `outer` binds.
fn needs_binding(outer: &Expr, inner: &Expr) -> bool {
    let is_bound = |word: &&str| word.strip_prefix('b').is_some_and(|it| it.parse::<u32>().is_ok());
    let (own, text) = (inner.nodes(), inner.to_string());
    let others =
        outer.nodes().into_iter().filter(|node| !own.iter().any(|it| std::ptr::eq(*it, *node)));
    let mut bound = others.flat_map(|node| words(&node.template)).filter(is_bound);
    bound.any(|name| words(&text).any(|word| word == name))
}

/// The statement that holds a node, and the node's number within it.
fn locate(program: &Program, mut node: usize) -> Option<(usize, usize)> {
    for (index, statement) in program.statements.iter().enumerate() {
        match node.checked_sub(statement.value.nodes().len()) {
            Some(rest) => node = rest,
            None => return Some((index, node)),
        }
    }
    None
}

type EditAt = fn(usize) -> Edit;

impl Edit {
    const KINDS: [(char, EditAt); 5] = [
        ('s', Self::Slot),
        ('d', Self::Drop),
        ('r', Self::Root),
        ('l', Self::Lift),
        ('i', Self::Input),
    ];

    /// The edits that may apply to a program.
    pub fn all(program: &Program) -> Vec<Self> {
        let slots = program.statements.iter().filter_map(|statement| statement.slot);
        let nodes = program.statements.iter().map(|it| it.value.nodes().len()).sum();
        let of_nodes = (0..nodes).flat_map(|it| [Self::Root(it), Self::Lift(it), Self::Input(it)]);
        slots.flat_map(|slot| [Self::Slot(slot), Self::Drop(slot)]).chain(of_nodes).collect()
    }

    /// `None` where it does not apply, or makes nothing smaller.
    pub fn apply(self, original: &Program) -> Option<Program> {
        let mut program = original.clone();
        match self {
            Self::Slot(slot) | Self::Drop(slot) => {
                for statement in &mut program.statements {
                    statement.slot.take_if(|own| (*own == slot) == (self == Self::Drop(slot)));
                }
            }
            Self::Root(node) => {
                let (index, node) = locate(original, node)?;
                let value = &original.statements[index].value;
                let inner = Some(value.nodes()[node]).filter(|it| !needs_binding(value, it))?;
                program.statements.iter_mut().for_each(|statement| statement.slot = None);
                let root = &mut program.statements[index];
                (root.value, root.slot) = (inner.clone(), Some(0));
            }
            Self::Lift(node) => {
                let (index, node) = locate(original, node)?;
                let nodes = original.statements[index].value.nodes();
                let holds = |it: &&Expr| it.children.iter().any(|it| std::ptr::eq(it, nodes[node]));
                let parent = nodes.iter().position(holds)?;
                let (outer, inner) = (nodes[parent], nodes[node]);
                if outer.ty != inner.ty || needs_binding(outer, inner) {
                    return None;
                }
                *program.statements[index].value.node_mut(parent)? = inner.clone();
            }
            Self::Input(number) => {
                let (index, node) = locate(original, number)?;
                let node = program.statements[index].value.node_mut(node)?;
                let (&Type::Scalar(scalar), false) = (&node.ty, node.is_nested) else {
                    return None;
                };
                (node.template, node.children) = (scalar.input(number), Vec::new());
            }
        }
        program.prune();
        (1..original.size()).contains(&program.size()).then_some(program)
    }
}

impl Case {
    pub fn of(seed: u64) -> Self {
        Self { seed, edits: Vec::new() }
    }

    fn try_program(&self) -> Option<Program> {
        self.edits.iter().try_fold(generate(self.seed), |program, edit| edit.apply(&program))
    }

    pub fn program(&self) -> Program {
        self.try_program().expect("a case holds only edits that apply")
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.seed)?;
        self.edits.iter().try_for_each(|edit| {
            let (Edit::Slot(number)
            | Edit::Drop(number)
            | Edit::Root(number)
            | Edit::Lift(number)
            | Edit::Input(number)) = *edit;
            let mut kinds = Edit::KINDS.into_iter().filter(|(_, make)| make(number) == *edit);
            kinds.try_for_each(|(letter, _)| write!(f, ".{letter}{number}"))
        })
    }
}

impl FromStr for Case {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let edit = |part: &str| {
            let mut kinds = Edit::KINDS.into_iter();
            kinds.find_map(|(letter, make)| Some(make(part.strip_prefix(letter)?.parse().ok()?)))
        };
        let parse = || {
            let mut parts = text.trim().split('.');
            let seed = parts.next()?.parse().ok()?;
            let case = Self { seed, edits: parts.map(edit).collect::<Option<_>>()? };
            case.try_program().map(|_| case)
        };
        parse().ok_or_else(|| format!("{text:?} is no seed, nor a name that this tester printed"))
    }
}

impl From<Case> for String {
    fn from(case: Case) -> Self {
        case.to_string()
    }
}

impl TryFrom<String> for Case {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
