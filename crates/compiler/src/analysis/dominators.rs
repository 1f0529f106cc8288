//! Dominators and post-dominators, by the iteration of Cooper, Harvey and Kennedy.

use std::ops::Range;

use super::cfg::{Cfg, reversed};
use crate::llvm::Opcode;

/// The dominator tree of the blocks that the root reaches.
pub(crate) struct Dominators {
    /// Each block's immediate dominator. The root is its own.
    parents: Vec<Option<usize>>,
    /// Each block's place in reverse post-order, in which a dominator comes first.
    ranks: Vec<usize>,
    /// The places of each block and of all that it dominates, in a pre-order of the tree.
    subtrees: Vec<Range<usize>>,
}

impl Dominators {
    /// For a function with a body.
    pub(crate) fn of(cfg: &Cfg<'_>) -> Self {
        Self::from_root(&cfg.successors, 0)
    }

    /// The post-dominators with respect to `ret`, so paths that end in a trap do not count. The root
    /// is one more node, numbered after the blocks, that follows every `ret`.
    pub(crate) fn post(cfg: &Cfg<'_>) -> Self {
        let exit = cfg.blocks.len();
        let returns = (0..exit).filter(|block| cfg.blocks[*block].terminator().is(Opcode::Ret));
        Self::from_root(&[&cfg.predecessors[..], &[returns.collect()]].concat(), exit)
    }

    fn from_root(edges: &[Vec<usize>], root: usize) -> Self {
        let (order, sources) = (reverse_post_order(edges, root), reversed(edges));
        let (parents, ranks) = (vec![None; edges.len()], vec![0; edges.len()]);
        let mut tree = Self { parents, ranks, subtrees: vec![0..0; edges.len()] };
        order.iter().enumerate().for_each(|(rank, node)| tree.ranks[*node] = rank);
        tree.parents[root] = Some(root);
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &node in &order[1..] {
                let known = sources[node].iter().copied().filter(|source| tree.reaches(*source));
                let parent = known.reduce(|a, b| tree.common_dominator(a, b));
                has_changed |= std::mem::replace(&mut tree.parents[node], parent) != parent;
            }
        }
        tree.number_subtrees(&order);
        tree
    }

    fn number_subtrees(&mut self, order: &[usize]) {
        let mut sizes = vec![1; self.parents.len()];
        for &node in order.iter().rev() {
            self.immediate(node).into_iter().for_each(|parent| sizes[parent] += sizes[node]);
        }
        // Each range grows to its size as its children take their places.
        for &node in order {
            let start = self.immediate(node).map_or(0, |parent| {
                self.subtrees[parent].end += sizes[node];
                self.subtrees[parent].end - sizes[node]
            });
            self.subtrees[node] = start..start + 1;
        }
    }

    fn common_dominator(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            let later = if self.ranks[a] > self.ranks[b] { &mut a } else { &mut b };
            *later = self.parents[*later].expect("the root reaches both");
        }
        a
    }

    /// Whether there is any path between the root and a block.
    pub(crate) fn reaches(&self, block: usize) -> bool {
        self.parents[block].is_some()
    }

    /// The nodes that the root reaches, in reverse post-order.
    pub(crate) fn order(&self) -> Vec<usize> {
        let mut order: Vec<_> = (0..self.ranks.len()).filter(|it| self.reaches(*it)).collect();
        order.sort_by_key(|it| self.ranks[*it]);
        order
    }

    /// The nearest other node that dominates a block.
    pub(crate) fn immediate(&self, block: usize) -> Option<usize> {
        self.parents[block].filter(|parent| *parent != block)
    }

    /// Whether the root reaches `block`, and only through `dominator`. A block dominates itself.
    pub(crate) fn dominates(&self, dominator: usize, block: usize) -> bool {
        self.reaches(block) && self.subtrees[dominator].contains(&self.subtrees[block].start)
    }
}

fn reverse_post_order(edges: &[Vec<usize>], root: usize) -> Vec<usize> {
    let (mut order, mut is_seen) = (Vec::new(), vec![false; edges.len()]);
    let mut path = vec![(root, edges[root].iter())];
    is_seen[root] = true;
    while let Some((node, targets)) = path.last_mut() {
        match targets.find(|target| !is_seen[**target]) {
            Some(&target) => {
                is_seen[target] = true;
                path.push((target, edges[target].iter()));
            }
            None => {
                order.push(*node);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::cfg::flood;

    #[test]
    fn the_tree_agrees_with_the_definition_on_random_graphs() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let count = random.usize(1..12);
            let mut targets = |_| (0..random.usize(..4)).map(|_| random.usize(..count)).collect();
            let edges: Vec<Vec<usize>> = (0..count).map(&mut targets).collect();
            let (tree, reached) = (Dominators::from_root(&edges, 0), flood(&edges, [0], None));
            for dominator in 0..count {
                let around = flood(&edges, [0], Some(dominator));
                for block in 0..count {
                    let expected = reached[block] && !around[block];
                    assert_eq!(tree.dominates(dominator, block), expected, "{edges:?}");
                }
            }
        }
    }
}
