//! A function's control-flow graph, with its blocks numbered in order. The entry block is 0.

use std::collections::HashMap;

use crate::llvm::{Block, Function, Instruction, Opcode};

pub(crate) struct Cfg<'m> {
    pub(crate) blocks: Vec<Block<'m>>,
    pub(crate) successors: Vec<Vec<usize>>,
    pub(crate) predecessors: Vec<Vec<usize>>,
    numbers: HashMap<Block<'m>, usize>,
}

impl<'m> Cfg<'m> {
    pub(crate) fn of(function: Function<'m>) -> Self {
        let blocks: Vec<_> = function.blocks().collect();
        let numbers: HashMap<_, _> = blocks.iter().copied().zip(0..).collect();
        let number = |block: &Block<'m>| block.successors().map(|next| numbers[&next]).collect();
        let successors: Vec<Vec<usize>> = blocks.iter().map(number).collect();
        Self { blocks, predecessors: reversed(&successors), successors, numbers }
    }

    /// The number of the block that holds an instruction of this function.
    pub(crate) fn number_of(&self, instruction: Instruction<'m>) -> usize {
        self.numbers[&instruction.block()]
    }

    /// Whether each block may lead to something other than a panic: a `ret`, or an endless loop.
    pub(crate) fn goes_on(&self) -> Vec<bool> {
        let is_dead_end = |block: &usize| self.blocks[*block].terminator().is(Opcode::Unreachable);
        let mut pending: Vec<_> = (0..self.blocks.len()).filter(is_dead_end).collect();
        let mut open_ways: Vec<_> = self.successors.iter().map(Vec::len).collect();
        let mut goes_on = vec![true; self.blocks.len()];
        while let Some(block) = pending.pop() {
            goes_on[block] = false;
            for &source in &self.predecessors[block] {
                open_ways[source] -= 1;
                pending.extend((open_ways[source] == 0).then_some(source));
            }
        }
        goes_on
    }

    /// Whether `later` can run after `earlier` has.
    pub(crate) fn may_precede(&self, earlier: Instruction<'m>, later: Instruction<'m>) -> bool {
        let after = self.successors[self.number_of(earlier)].iter().copied();
        std::iter::successors(earlier.next(), |it| it.next()).any(|it| it == later)
            || flood(&self.successors, after, None)[self.number_of(later)]
    }
}

/// The same graph with each edge turned round.
pub(super) fn reversed(edges: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut sources = vec![Vec::new(); edges.len()];
    for (node, targets) in edges.iter().enumerate() {
        targets.iter().for_each(|target| sources[*target].push(node));
    }
    sources
}

/// Which nodes can be reached from `starts` along `edges` without entering `wall`.
pub(crate) fn flood(
    edges: &[Vec<usize>],
    starts: impl IntoIterator<Item = usize>,
    wall: Option<usize>,
) -> Vec<bool> {
    let mut reached = vec![false; edges.len()];
    let mut pending: Vec<_> = starts.into_iter().collect();
    while let Some(node) = pending.pop() {
        if Some(node) != wall && !std::mem::replace(&mut reached[node], true) {
            pending.extend(&edges[node]);
        }
    }
    reached
}
