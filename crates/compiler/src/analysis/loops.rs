//! A function's natural loops.

use super::cfg::{Cfg, flood};
use super::dominators::Dominators;

pub(crate) struct Loop {
    pub(crate) header: usize,
    /// The blocks that branch back to the header.
    pub(crate) latches: Vec<usize>,
    /// Whether each block of the function is in it.
    pub(crate) holds: Vec<bool>,
}

/// The smallest loop comes first.
pub(crate) struct Loops(pub(crate) Vec<Loop>);

impl Loops {
    pub(crate) fn of(cfg: &Cfg<'_>, dominators: &Dominators) -> Self {
        let loops = (0..cfg.blocks.len()).filter_map(|header| {
            let mut latches = cfg.predecessors[header].clone();
            latches.retain(|block| dominators.dominates(header, *block));
            latches.first()?;
            let mut holds = flood(&cfg.predecessors, latches.clone(), Some(header));
            holds[header] = true;
            Some(Loop { header, latches, holds })
        });
        let mut loops: Vec<_> = loops.collect();
        loops.sort_by_cached_key(|found| found.holds.iter().filter(|inside| **inside).count());
        Self(loops)
    }

    pub(crate) fn innermost(&self, block: usize) -> Option<&Loop> {
        self.0.iter().find(|found| found.holds[block])
    }
}
