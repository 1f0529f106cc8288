//! Finds the places where paths meet that not every path from their fork passes.
//!
//! In `if a || b { work }`, two paths meet at `work`, and a third goes by.

use super::cfg::{Cfg, flood};
use super::dominators::Dominators;
use super::loops::Loops;

/// A function's graph with what is known of it. Paths that never return do not count.
pub(crate) struct Paths<'m> {
    pub(crate) cfg: Cfg<'m>,
    pub(crate) dominators: Dominators,
    post_dominators: Dominators,
    loops: Loops,
}

pub(crate) struct PartialJoin {
    /// The blocks from which the join can be reached, up to one that dominates them all. That is first.
    pub(crate) region: Vec<usize>,
    /// Where edges out of those lead. The join is first.
    pub(crate) targets: Vec<usize>,
    /// The blocks that can run from the join on, before all paths have met.
    pub(crate) shared: Vec<usize>,
}

fn members(is_member: &[bool]) -> Vec<usize> {
    (0..is_member.len()).filter(|it| is_member[*it]).collect()
}

impl<'m> Paths<'m> {
    pub(crate) fn of(cfg: Cfg<'m>) -> Self {
        let (dominators, post_dominators) = (Dominators::of(&cfg), Dominators::post(&cfg));
        Self { loops: Loops::of(&cfg, &dominators), cfg, dominators, post_dominators }
    }

    /// Whether `block` is in a loop that `other` is outside of, or that `other` starts.
    pub(crate) fn repeats_beside(&self, block: usize, other: usize) -> bool {
        self.loops.innermost(block).is_some_and(|it| !it.holds[other] || it.header == other)
    }

    pub(crate) fn partial_join(&self, join: usize) -> Option<PartialJoin> {
        let Self { cfg, dominators, post_dominators, .. } = self;
        let mut sources = cfg.predecessors[join].clone();
        sources.retain(|it| dominators.reaches(*it) && !dominators.dominates(join, *it));
        if sources.iter().all(|it| *it == sources[0]) || !post_dominators.reaches(join) {
            return None;
        }
        // Where ways out of a loop meet, the whole loop is in the region.
        let mut above = std::iter::successors(Some(join), |it| dominators.immediate(*it)).skip(1);
        let fork = above.find(|it| !self.repeats_beside(*it, join))?;
        let mut is_inside = flood(&cfg.predecessors, sources, Some(fork));
        is_inside[fork] = true;
        if post_dominators.dominates(join, fork) || is_inside[join] {
            return None;
        }

        let (mut region, mut targets) = (members(&is_inside), vec![join]);
        region.sort_by_key(|it| *it != fork);
        for &next in region.iter().flat_map(|it| &cfg.successors[*it]) {
            let leaves = !is_inside[next] || next == fork;
            if leaves && post_dominators.reaches(next) && !targets.contains(&next) {
                targets.push(next);
            }
        }
        let mut ends = std::iter::successors(Some(join), |it| post_dominators.immediate(*it));
        let end = ends.find(|it| post_dominators.dominates(*it, fork));
        let mut shared = members(&flood(&cfg.successors, [join], end));
        shared.retain(|it| post_dominators.reaches(*it));
        let is_whole = region.iter().all(|it| dominators.dominates(fork, *it));
        (is_whole && targets.len() > 1).then_some(PartialJoin { region, targets, shared })
    }
}
