//! Finds the checks, such as bounds checks: branches that either trap or go on.

use super::cfg::Cfg;
use crate::llvm::{Block, Branch};

#[derive(Clone, Copy)]
pub(crate) struct Check<'m> {
    pub(crate) branch: Branch<'m>,
    /// The value of the branch's condition that leads to the trap.
    pub(crate) traps_if: bool,
    /// The block that follows otherwise.
    pub(crate) next: usize,
}

impl<'m> Check<'m> {
    /// The check with which a block ends, if any.
    pub(crate) fn at(cfg: &Cfg<'m>, block: usize) -> Option<Self> {
        let &[yes, no] = cfg.successors[block].as_slice() else { return None };
        let (traps_if, next) = match [yes, no].map(|target| is_trap(cfg.blocks[target])) {
            [true, false] => (true, no),
            [false, true] => (false, yes),
            _ => return None,
        };
        Some(Self { branch: cfg.blocks[block].branch()?, traps_if, next })
    }
}

fn is_trap(block: Block<'_>) -> bool {
    let callee = block.first().as_call().and_then(|call| call.called_function());
    callee.is_some_and(|callee| callee.name() == "llvm.trap")
}
