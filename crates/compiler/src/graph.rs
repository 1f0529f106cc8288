//! Which functions and variables refer to which.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet, VecDeque};

use crate::llvm::{Kind, Module, Value};

/// Adds the functions and variables that a value is or holds the address of.
pub(crate) fn collect_globals(value: Value, found: &mut Vec<Value>) {
    match value.kind() {
        Kind::FUNCTION | Kind::VARIABLE => found.push(value),
        Kind::EXPRESSION | Kind::ARRAY | Kind::STRUCT | Kind::VECTOR | Kind::ALIAS => {
            value.operands().for_each(|operand| collect_globals(operand, found));
        }
        _ => {}
    }
}

/// A snapshot; it is stale once a pass has run.
pub(crate) struct Graph(HashMap<Value, Vec<Value>>);

impl Graph {
    pub(crate) fn of(module: &Module<'_>) -> Self {
        let edges = module.globals().into_iter().map(|global| {
            let mut targets = Vec::new();
            if global.kind() == Kind::FUNCTION {
                let operands = global.instructions().flat_map(Value::operands);
                operands.for_each(|operand| collect_globals(operand, &mut targets));
            } else if let Some(initializer) = global.initializer() {
                collect_globals(initializer, &mut targets);
            }
            let mut seen = HashSet::new();
            targets.retain(|target| seen.insert(*target));
            (global, targets)
        });
        Self(edges.collect())
    }

    /// Whether `node` reaches itself.
    pub(crate) fn is_in_cycle(&self, node: Value) -> bool {
        self.0.get(&node).into_iter().flatten().any(|target| self.reach(*target).contains(node))
    }

    /// All that `root` reaches, nearest first.
    pub(crate) fn reach(&self, root: Value) -> Reach {
        let mut reach = Reach { order: Vec::new(), parents: HashMap::from([(root, None)]) };
        let mut queue = VecDeque::from([root]);
        while let Some(node) = queue.pop_front() {
            reach.order.push(node);
            for target in self.0.get(&node).into_iter().flatten() {
                if let Entry::Vacant(entry) = reach.parents.entry(*target) {
                    entry.insert(Some(node));
                    queue.push_back(*target);
                }
            }
        }
        reach
    }
}

pub(crate) struct Reach {
    pub(crate) order: Vec<Value>,
    parents: HashMap<Value, Option<Value>>,
}

impl Reach {
    pub(crate) fn contains(&self, node: Value) -> bool {
        self.parents.contains_key(&node)
    }

    /// A shortest path from the root to a node that it reaches, both included.
    pub(crate) fn path_to(&self, node: Value) -> Vec<Value> {
        let mut path: Vec<_> =
            std::iter::successors(Some(node), |node| self.parents[node]).collect();
        path.reverse();
        path
    }
}
