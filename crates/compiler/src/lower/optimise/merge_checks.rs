//! Merges a run of bounds checks into the first of them.
//!
//! The assembler moves no load across a branch, so with a check before each, a thread waits for its
//! loads one by one. Every trap is the same and ends the launch, so a later check may be made early.

use crate::analysis::cfg::Cfg;
use crate::analysis::checks::Check;
use crate::analysis::intrinsics::{is_independent_llvm_call, is_integer_arithmetic, llvm_name};
use crate::error::Error;
use crate::llvm::{Block, Builder, Function, Instruction, Value};
use crate::lower::code::Code;

/// The most checks that become one. Each keeps an index in registers until its use.
const MAX_RUN: usize = 16;
/// The most instructions that one condition may take along.
const MAX_HOISTED: usize = 16;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    code.module.definitions().into_iter().for_each(merge);
    code.run_llvm("function(simplifycfg)")
}

pub(in crate::lower) fn merge(function: Function<'_>) {
    let cfg = Cfg::of(function);
    let mut is_merged = vec![false; cfg.blocks.len()];
    for start in 0..cfg.blocks.len() {
        let Some(first) = Check::at(&cfg, start).filter(|_| !is_merged[start]) else { continue };
        let (mut run, mut block) = (Vec::new(), first.next);
        while run.len() + 1 < MAX_RUN && cfg.predecessors[block].len() == 1 && !is_merged[block] {
            let Some(check) = Check::at(&cfg, block) else { break };
            run.push(cfg.blocks[block]);
            let mut hoisted = Vec::new();
            if !may_be_skipped(cfg.blocks[block])
                || !collect_hoistable(check.branch.condition(), &run, &mut hoisted)
            {
                break;
            }
            let builder = Builder::before(first.branch.instruction());
            hoisted.into_iter().for_each(|instruction| builder.move_here(instruction));
            fold_into(first, check);
            is_merged[block] = true;
            block = check.next;
        }
    }
}

/// Whether a block always runs to its end, and prints nothing and waits for nobody on the way.
pub(in crate::lower) fn may_be_skipped(block: Block<'_>) -> bool {
    block.instructions().filter_map(|it| it.as_call()).all(is_independent_llvm_call)
}

/// Adds, operands first, the instructions of `run` that a value needs, if all of them may move.
fn collect_hoistable<'m>(
    value: Value<'m>,
    run: &[Block<'m>],
    hoisted: &mut Vec<Instruction<'m>>,
) -> bool {
    let must_move = |it: &Instruction<'m>| run.contains(&it.block()) && !hoisted.contains(it);
    let Some(instruction) = value.as_instruction().filter(must_move) else { return true };
    let may_move = (is_integer_arithmetic(instruction) || is_thread_index(instruction))
        && instruction.operands().all(|operand| collect_hoistable(operand, run, hoisted));
    hoisted.push(instruction);
    may_move && hoisted.len() <= MAX_HOISTED
}

fn is_thread_index(instruction: Instruction<'_>) -> bool {
    llvm_name(instruction).is_some_and(|name| name == "nvvm.read.ptx.sreg.tid")
}

/// Makes `first` trap where `later` would have, and `later` never.
fn fold_into<'m>(first: Check<'m>, later: Check<'m>) {
    let (builder, condition) =
        (Builder::before(first.branch.instruction()), first.branch.condition());
    let constant = |value: bool| condition.module().integer(condition.ty(), value.into()).value();
    let mut added = later.branch.condition();
    if later.traps_if != first.traps_if {
        added = builder.not(added);
    }
    // A select and not an `or`: the later condition may be poison where the first one traps.
    let arms = if first.traps_if { [constant(true), added] } else { [added, constant(false)] };
    first.branch.set_condition(builder.select(condition, arms));
    later.branch.set_condition(constant(!later.traps_if));
}
