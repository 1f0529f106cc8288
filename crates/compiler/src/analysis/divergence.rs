//! Finds block barriers under a branch that may differ between the threads of a block.
//!
//! It errs towards reporting: a value that only happens to be equal in all threads counts as
//! differing. Paths that end in a trap are left out, as a trap stops every thread.

use std::collections::HashSet;

use cukiln_catalog::Uniformity;

use super::cfg::{Cfg, flood};
use super::dominators::Dominators;
use super::intrinsics::{
    catalog_entry, is_barrier, is_independent_llvm_call, is_meeting, may_be_fence,
};
use super::references::References;
use crate::llvm::{Block, Function, Global, Instruction, Opcode};

/// `root`, and the functions that it may call.
pub(crate) fn functions_from<'m>(
    root: Function<'m>,
    references: &References<'m>,
) -> impl Iterator<Item = Function<'m>> + use<'m> {
    references.reach(root.global()).order.into_iter().filter_map(|it: Global<'m>| it.as_function())
}

pub(crate) fn has_divergent_barrier<'m>(entry: Function<'m>, references: &References<'m>) -> bool {
    let functions_from = |root| functions_from(root, references);
    let with_barrier: HashSet<_> =
        functions_from(entry).filter(|function| function.instructions().any(is_barrier)).collect();
    let synchronising: HashSet<_> = functions_from(entry)
        .filter(|function| functions_from(*function).any(|it| with_barrier.contains(&it)))
        .collect();
    let synchronises = |instruction: Instruction<'m>| {
        let callee = instruction.as_call().and_then(|call| call.called_function());
        is_barrier(instruction) || callee.is_some_and(|callee| synchronising.contains(&callee))
    };
    synchronising.iter().any(|function| {
        divergent_values(*function, *function == entry, is_source, synchronises).is_none()
    })
}

/// Whether all threads of a block are sure to pass the kernel's barriers in step, and to bring the same
/// key to each meeting. Safe shared memory rests on this, so it takes nothing on trust.
pub(crate) fn meets_uniformly<'m>(entry: Function<'m>, references: &References<'m>) -> bool {
    let instructions = || functions_from(entry, references).flat_map(|it| it.instructions());
    let cfg = Cfg::of(entry);
    let returns = Dominators::post(&cfg);
    // The analysis leaves out code that never returns, where a barrier could pair with the others' too.
    let is_seen = |barrier: Instruction<'m>| {
        barrier.function() == entry && returns.reaches(cfg.number_of(barrier))
    };
    // Under a lock, two threads may find different values at one address with no race.
    let may_lock = instructions().any(may_be_fence);
    let differs = |it: Instruction<'m>| {
        is_source(it) || it.as_load().is_some_and(|load| may_lock || !load.is_simple())
    };
    instructions().filter(|it| is_barrier(*it)).all(is_seen)
        && divergent_values(entry, true, differs, is_barrier).is_some_and(|divergent| {
            let mut keys = entry
                .instructions()
                .filter(|it| is_meeting(*it))
                .flat_map(|it| it.operands().take(2));
            !keys.any(|key| key.as_instruction().is_some_and(|key| divergent.contains(&key)))
        })
}

/// The blocks at whose end threads may part.
pub(crate) fn forks(function: Function<'_>, is_entry: bool) -> HashSet<Block<'_>> {
    let divergent = divergent_values(function, is_entry, is_source, |_| false);
    let ends = divergent.into_iter().flatten().filter(|it| it.is_terminator());
    ends.map(|end| end.block()).collect()
}

/// Whether an instruction's result may differ between threads even when its operands do not.
fn is_source(instruction: Instruction<'_>) -> bool {
    if let Some(intrinsic) = catalog_entry(instruction) {
        return intrinsic.effects.uniformity == Uniformity::Divergent;
    }
    let Some(call) = instruction.as_call() else {
        return matches!(
            instruction.opcode(),
            Opcode::Alloca | Opcode::CmpXchg | Opcode::AtomicRmw
        );
    };
    // Nothing is known of other functions, or of the user's inline PTX.
    !is_independent_llvm_call(call)
}

/// The instructions whose results may differ between threads; `None` if one that `is_wanted` accepts
/// depends on a divergent branch.
fn divergent_values<'m>(
    function: Function<'m>,
    is_entry: bool,
    is_source: impl Fn(Instruction<'m>) -> bool,
    is_wanted: impl Fn(Instruction<'m>) -> bool,
) -> Option<HashSet<Instruction<'m>>> {
    let mut cfg = Cfg::of(function);
    let post_dominators = Dominators::post(&cfg);
    cfg.successors.iter_mut().for_each(|targets| targets.retain(|it| post_dominators.reaches(*it)));

    let mut pending: Vec<_> = function.instructions().filter(|it| is_source(*it)).collect();
    if !is_entry {
        pending.extend(function.parameters().flat_map(|parameter| parameter.users()));
    }
    let mut divergent = HashSet::new();
    while let Some(instruction) = pending.pop() {
        // A meeting takes each thread's rank, and gives all the same answer.
        if is_meeting(instruction) || !divergent.insert(instruction) {
            continue;
        }
        pending.extend(instruction.users());
        let block = cfg.number_of(instruction);
        let targets = &cfg.successors[block];
        if !instruction.is_terminator() || targets.iter().all(|target| *target == targets[0]) {
            continue;
        }
        // The threads are apart from the branch until its immediate post-dominator.
        let join = post_dominators.immediate(block);
        let is_apart = flood(&cfg.successors, targets.iter().copied(), join);
        let apart = || cfg.blocks.iter().zip(&is_apart).filter(|(_, is)| **is).map(|(it, _)| *it);
        if apart().flat_map(|block| block.instructions()).any(&is_wanted) {
            return None;
        }
        // The value of a phi there depends on which way the thread came.
        let merges = apart().chain(join.and_then(|join| cfg.blocks.get(join).copied()));
        pending
            .extend(merges.flat_map(|block| block.instructions()).filter(|it| it.is(Opcode::Phi)));
    }
    Some(divergent)
}
