//! Which functions and variables refer to which, by a call or by holding an address.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet, VecDeque};

use cukiln_formats::stage::Place;

use crate::llvm::{Function, Global, Instruction, Module, Value, Variable};
use crate::symbol::address_space;

/// Adds the functions and variables that a value is or holds the address of.
pub(crate) fn collect_globals<'m>(value: Value<'m>, found: &mut Vec<Global<'m>>) {
    let Some(constant) = value.as_constant() else { return };
    found.extend(constant.as_global());
    constant.parts().for_each(|part| collect_globals(part.value(), found));
}

/// The functions and variables whose addresses are in a variable's initializer.
pub(crate) fn held_by(variable: Variable<'_>) -> Vec<Global<'_>> {
    let mut found = Vec::new();
    variable.initializer().inspect(|value| collect_globals(value.value(), &mut found));
    found
}

/// The functions and variables among an instruction's operands.
pub(crate) fn used_by(instruction: Instruction<'_>) -> Vec<Global<'_>> {
    let mut found = Vec::new();
    instruction.operands().for_each(|operand| collect_globals(operand, &mut found));
    found
}

pub(crate) struct References<'m>(HashMap<Global<'m>, Vec<Global<'m>>>);

impl<'m> References<'m> {
    pub(crate) fn of(module: &'m Module<'m>) -> Self {
        let edges = module.globals().into_iter().map(|global| {
            let mut targets = global.as_variable().map(held_by).unwrap_or_default();
            for instruction in global.as_function().into_iter().flat_map(|it| it.instructions()) {
                instruction.operands().for_each(|operand| collect_globals(operand, &mut targets));
            }
            let mut seen = HashSet::new();
            targets.retain(|target| seen.insert(*target));
            (global, targets)
        });
        Self(edges.collect())
    }

    /// The static shared memory that a kernel reaches, in order.
    pub(crate) fn shared_arrays(&self, entry: Function<'m>) -> Vec<Variable<'m>> {
        let variables =
            self.reach(entry.global()).order.into_iter().filter_map(|it| it.as_variable());
        variables
            .filter(|it| it.address_space() == address_space::SHARED && !it.is_declaration())
            .collect()
    }

    fn targets(&self, node: Global<'m>) -> impl Iterator<Item = Global<'m>> {
        self.0.get(&node).into_iter().flatten().copied()
    }

    /// Whether `node` reaches itself.
    pub(crate) fn is_in_cycle(&self, node: Global<'m>) -> bool {
        Reach::search(self.targets(node), |it| self.targets(it)).contains(node)
    }

    /// `root`, and all that it reaches.
    pub(crate) fn reach(&self, root: Global<'m>) -> Reach<Global<'m>> {
        self.reach_all([root])
    }

    pub(crate) fn reach_all(
        &self,
        roots: impl IntoIterator<Item = Global<'m>>,
    ) -> Reach<Global<'m>> {
        Reach::search(roots, |it| self.targets(it))
    }
}

/// The result of a breadth-first search.
pub(crate) struct Reach<Node> {
    /// The roots, and then the nearest first.
    pub(crate) order: Vec<Node>,
    parents: HashMap<Node, Option<Node>>,
}

impl<Node: Copy + Eq + std::hash::Hash> Reach<Node> {
    pub(crate) fn search<Targets: IntoIterator<Item = Node>>(
        roots: impl IntoIterator<Item = Node>,
        targets: impl Fn(Node) -> Targets,
    ) -> Self {
        let mut reach = Self { order: Vec::new(), parents: HashMap::new() };
        let mut queue: VecDeque<_> = roots.into_iter().map(|root| (root, None)).collect();
        while let Some((node, parent)) = queue.pop_front() {
            if let Entry::Vacant(entry) = reach.parents.entry(node) {
                entry.insert(parent);
                reach.order.push(node);
                queue.extend(targets(node).into_iter().map(|target| (target, Some(node))));
            }
        }
        reach
    }

    pub(crate) fn contains(&self, node: Node) -> bool {
        self.parents.contains_key(&node)
    }

    /// A shortest path from a root to a node that it reaches, both included.
    pub(crate) fn path_to(&self, node: Node) -> Vec<Node> {
        let mut path: Vec<_> =
            std::iter::successors(Some(node), |node| self.parents[node]).collect();
        path.reverse();
        path
    }
}

impl<'m> Reach<Global<'m>> {
    /// The last source position on the way from the root to `node`.
    pub(crate) fn place_of(&self, node: Global<'m>) -> Option<Place> {
        self.path_to(node).windows(2).rev().find_map(|step| {
            let users = step[0].as_function()?.instructions();
            users.filter(|it| used_by(*it).contains(&step[1])).find_map(Instruction::place)
        })
    }
}
