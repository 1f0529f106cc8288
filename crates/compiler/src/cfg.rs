//! A function's control-flow graph, with its blocks numbered in order.

use std::collections::HashMap;

use crate::llvm::{Block, Value};

pub(crate) struct Cfg {
    pub(crate) blocks: Vec<Block>,
    pub(crate) successors: Vec<Vec<usize>>,
    pub(crate) predecessors: Vec<Vec<usize>>,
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
