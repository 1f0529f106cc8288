//! Makes a warp's lanes wait for each other where their paths meet, although other paths go by.
//!
//! The assembler joins lanes again only at a block that all paths from their fork pass. After a `match`
//! with an arm that breaks, or after `if a || b`, each group would run the shared code by itself, loops
//! and all. So every edge out of such a region leads to one gate, which sends each lane on.

use std::collections::HashSet;

use crate::analysis::cfg::Cfg;
use crate::analysis::divergence;
use crate::analysis::intrinsics::is_independent_llvm_call;
use crate::analysis::joins::{PartialJoin, Paths};
use crate::error::Error;
use crate::llvm::{Block, Function, Instruction, Opcode, Predicate};
use crate::lower::code::Code;
use crate::lower::rewriter::{Rewriter, is_snippet};
use crate::lower::slots::{self, Slot};

/// Each gate has its function analysed again.
const MAX_BLOCKS: usize = 400;
/// The least shared work, in instructions, that is worth a gate's five or so.
const MIN_WORK: usize = 48;
/// How often a loop is taken to go round.
const TURNS: usize = 8;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    code.inline_snippets()?;
    let entries: Vec<_> = code.entries().map(|(_, entry)| entry.name()).collect();
    let names =
        code.change_functions(|rewriter, it| add_gates(rewriter, it, entries.contains(&it.name())));
    code.inline_snippets()?;
    code.run_llvm_on("mem2reg,simplifycfg", &names)
}

/// Says whether there were any.
fn add_gates<'m>(rewriter: &mut Rewriter<'m>, function: Function<'m>, is_entry: bool) -> bool {
    if function.blocks().count() > MAX_BLOCKS {
        return false;
    }
    let mut paths = Paths::of(Cfg::of(function));
    let (mut forks, mut has_gates) = (None, false);
    // New blocks come last, so the others keep their numbers.
    for block in paths.dominators.order() {
        let Some(join) = paths.partial_join(block).filter(|it| pays(&paths, it)) else { continue };
        let forks = forks.get_or_insert_with(|| divergence::forks(function, is_entry));
        let blocks = |all: &[usize]| Vec::from_iter(all.iter().map(|it| paths.cfg.blocks[*it]));
        let (region, targets) = (blocks(&join.region), blocks(&join.targets));
        let may_wait = |block: &Block<'m>| block.instructions().any(involves_others);
        if region.iter().any(|it| forks.contains(it)) && !region.iter().any(may_wait) {
            add_gate(rewriter, &region, &targets, forks);
            (paths, has_gates) = (Paths::of(Cfg::of(function)), true);
        }
    }
    has_gates
}

fn pays(paths: &Paths<'_>, join: &PartialJoin) -> bool {
    let work = join.shared.iter().map(|&block| {
        let count = paths.cfg.blocks[block].instructions().filter(|it| !it.is(Opcode::Phi)).count();
        count * if paths.repeats_beside(block, join.targets[0]) { TURNS } else { 1 }
    });
    work.sum::<usize>() >= MIN_WORK
}

/// Whether a lane could wait there for one that waits at the gate, as for a lock.
fn involves_others(instruction: Instruction<'_>) -> bool {
    instruction.as_call().is_some_and(|call| {
        let is_of_a_gate = call.called_function().is_some_and(is_snippet);
        let is_pure_ptx = call.assembly().is_some_and(|it| !it.has_side_effects);
        !(is_independent_llvm_call(call) || is_of_a_gate || is_pure_ptx)
    }) || instruction.as_access().is_some_and(|access| !access.is_simple())
        || matches!(instruction.opcode(), Opcode::CmpXchg | Opcode::AtomicRmw | Opcode::Fence)
}

fn add_gate<'m>(
    rewriter: &mut Rewriter<'m>,
    region: &[Block<'m>],
    targets: &[Block<'m>],
    forks: &mut HashSet<Block<'m>>,
) {
    let fork = region[0];
    for target in targets {
        let slots = slots::replace_phis(*target);
        slots.iter().filter(|_| *target != fork).for_each(|slot| slot.forget(fork));
    }
    slots::confine_values(region).iter().for_each(|slot| slot.forget(fork));
    let (module, function) = (rewriter.module, fork.first().function());
    let word = module.context().integer_type(32);
    let number = |index: usize| module.integer(word, index as u64).value();
    let (way, mut gate) = (Slot::new(fork, word), function.append_block());
    for source in region {
        for (index, target) in targets.iter().enumerate() {
            if source.successors().any(|it| it == *target) {
                let edge = function.append_block();
                source.redirect(*target, edge.block());
                way.store(edge, number(index));
                edge.jump(gate.block());
            }
        }
    }
    // LLVM would lead each edge straight to its target again.
    let way = rewriter.hidden(gate, way.load(gate)).value();
    let (last, others) = targets.split_last().expect("the join is one");
    for (index, target) in others.iter().enumerate() {
        let rest = function.append_block();
        forks.insert(gate.block());
        gate.branch(gate.icmp(Predicate::Eq, [way, number(index)]), [*target, rest.block()]);
        gate = rest;
    }
    gate.jump(*last);
}
