//! Moves other loads ahead of the check of a loaded index, as in `values[at] * x[columns[at]]`.
//!
//! That check waits for its load, and the assembler moves nothing across it. So a later load of another
//! slice would start only then. The checks of several such indices can merge once their loads are ahead.
//!
//! LLVM drops a check that an earlier one implies, so a load may have no check of its own. It passes only
//! the check of a length that is compared nowhere but in such checks, which can imply nothing of its slice.

use std::collections::{HashMap, HashSet};

use crate::analysis::cfg::Cfg;
use crate::analysis::checks::{Check, bound};
use crate::analysis::dominators::Dominators;
use crate::analysis::intrinsics::is_integer_arithmetic;
use crate::analysis::slices::Slices;
use crate::error::Error;
use crate::llvm::{Block, Builder, Function, Instruction, Opcode, Value};
use crate::lower::code::Code;
use crate::lower::optimise::merge_checks;

/// The most that may move ahead of one check, as it all waits in registers.
const MAX_BYTES: u64 = 64;
/// The most instructions that are followed from an index or an address.
const MAX_STEPS: usize = 32;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let mut names = Vec::new();
    for (kernel, entry) in code.entries() {
        if hoist_all(entry, &Slices::of(entry, kernel)) {
            merge_checks::merge(entry);
            names.push(entry.name());
        }
    }
    code.run_llvm_on("simplifycfg", &names)
}

/// Goes from the last block to the first, so that a load may pass several checks. Says whether any moved.
fn hoist_all<'m>(entry: Function<'m>, slices: &Slices<'m>) -> bool {
    let (cfg, mut has_moved) = (Cfg::of(entry), false);
    let checks =
        Dominators::of(&cfg).order().into_iter().rev().filter_map(|it| Check::at(&cfg, it));
    let checks: Vec<_> = checks
        .filter_map(|check| {
            let compare =
                check.branch.condition().as_instruction().filter(|it| it.users().len() == 1)?;
            Some((check, compare, bound(compare, !check.traps_if)?))
        })
        .collect();
    let lengths: HashMap<_, _> =
        checks.iter().map(|(_, compare, [_, len])| (*compare, *len)).collect();
    let mut unrelated: Vec<_> = entry.parameters().collect();
    unrelated.retain(|len| len.users().iter().all(|it| lengths.get(it) == Some(&len.value())));
    for (check, _, [index, len]) in checks {
        let next = cfg.blocks[check.next];
        if unrelated.iter().any(|it| it.value() == len)
            && cfg.predecessors[check.next].len() == 1
            && merge_checks::may_be_skipped(next)
        {
            has_moved |= hoist(check, [index, len], next, slices).is_some_and(|bytes| bytes > 0);
        }
    }
    has_moved
}

/// Returns how many bytes of loads moved, or `None` if the index is not a loaded one.
fn hoist<'m>(
    check: Check<'m>,
    [index, len]: [Value<'m>; 2],
    next: Block<'m>,
    slices: &Slices<'m>,
) -> Option<u64> {
    let checked: HashSet<_> = steps(index)?.into_iter().filter(|it| it.is(Opcode::Load)).collect();
    checked.iter().next()?;
    let (builder, mut bytes) = (Builder::before(check.branch.instruction()), 0);
    for load in next.instructions().collect::<Vec<_>>() {
        let Some((access, read)) = slices.read_by(load) else { continue };
        let (size, Some(address)) = (load.module().size_of(load.ty()), steps(access.address()))
        else {
            continue;
        };
        let stays_behind =
            |it: &Instruction<'m>| checked.contains(it) || it.block() == next && !is_step(*it);
        if bytes + size <= MAX_BYTES
            && read.iter().all(|it| it.len != len)
            && !address.iter().any(stays_behind)
        {
            let moving = address.into_iter().filter(|it| it.block() == next);
            moving.chain([load]).for_each(|it| builder.move_here(it));
            bytes += size;
        }
    }
    Some(bytes)
}

fn is_step(instruction: Instruction<'_>) -> bool {
    is_integer_arithmetic(instruction) || instruction.is(Opcode::GetElementPtr)
}

/// What computes a value from loads and phis, and those, operands first.
fn steps(value: Value<'_>) -> Option<Vec<Instruction<'_>>> {
    fn visit<'m>(
        value: Value<'m>,
        found: &mut Vec<Instruction<'m>>,
        budget: &mut usize,
    ) -> Option<()> {
        let Some(instruction) = value.as_instruction().filter(|it| !found.contains(it)) else {
            return Some(());
        };
        *budget = budget.checked_sub(1)?;
        let is_start = matches!(instruction.opcode(), Opcode::Load | Opcode::Phi);
        let mut operands = instruction.operands().filter(|_| !is_start);
        operands.try_for_each(|it| visit(it, found, budget))?;
        found.push(instruction);
        Some(())
    }
    let (mut found, mut budget) = (Vec::new(), MAX_STEPS);
    visit(value, &mut found, &mut budget).map(|()| found)
}
