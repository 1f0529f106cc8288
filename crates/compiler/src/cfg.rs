//! A function's control-flow graph, with its blocks numbered in order.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::llvm::{Block, Value};

pub(crate) struct Cfg {
    pub(crate) blocks: Vec<Block>,
    pub(crate) successors: Vec<Vec<usize>>,
    pub(crate) predecessors: Vec<Vec<usize>>,
}

pub(crate) struct Loop {
    pub(crate) header: usize,
    /// The blocks that branch back to the header.
    pub(crate) latches: Vec<usize>,
    /// Whether each block of the function is in it.
    pub(crate) holds: Vec<bool>,
}

impl Cfg {
    pub(crate) fn of(function: Value) -> Self {
        let blocks: Vec<_> = function.blocks().collect();
        let numbers: HashMap<_, _> = blocks.iter().copied().zip(0..).collect();
        let number = |block: &Block| block.successors().map(|next| numbers[&next]).collect();
        let successors: Vec<Vec<usize>> = blocks.iter().map(number).collect();
        let mut predecessors = vec![Vec::new(); blocks.len()];
        for (block, targets) in successors.iter().enumerate() {
            targets.iter().for_each(|target| predecessors[*target].push(block));
        }
        Self { blocks, successors, predecessors }
    }

    /// The number of the block that holds an instruction.
    pub(crate) fn number_of(&self, instruction: Value) -> usize {
        let number = self.blocks.iter().position(|block| *block == instruction.block());
        number.expect("the instruction is in this function")
    }

    /// The loops, smallest first, so that the first to hold a block is its innermost.
    pub(crate) fn loops(&self) -> Vec<Loop> {
        let loops = self.cycle_starts().into_iter().filter_map(|header| {
            // A latch is a predecessor that the entry reaches only through the header.
            let outside = flood(&self.successors, [0], Some(header));
            let latches: Vec<_> =
                self.predecessors[header].iter().copied().filter(|it| !outside[*it]).collect();
            let mut holds = flood(&self.predecessors, latches.clone(), Some(header));
            holds[header] = true;
            (!latches.is_empty()).then_some(Loop { header, latches, holds })
        });
        let mut loops: Vec<_> = loops.collect();
        loops.sort_by_cached_key(|found| found.holds.iter().filter(|inside| **inside).count());
        loops
    }

    /// The blocks to which a depth-first walk comes back while it is still inside them.
    fn cycle_starts(&self) -> BTreeSet<usize> {
        let (mut starts, mut path) = (BTreeSet::new(), Vec::new());
        let (mut is_seen, mut is_on_path) = (HashSet::new(), vec![false; self.blocks.len()]);
        let mut next = (!self.blocks.is_empty()).then_some(0);
        loop {
            match next {
                Some(block) if is_seen.insert(block) => {
                    is_on_path[block] = true;
                    path.push((block, self.successors[block].iter().copied()));
                }
                Some(block) => starts.extend(is_on_path[block].then_some(block)),
                None => path.pop().into_iter().for_each(|(block, _)| is_on_path[block] = false),
            }
            let Some((_, successors)) = path.last_mut() else { return starts };
            next = successors.next();
        }
    }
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
