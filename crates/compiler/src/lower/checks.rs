//! Makes bounds checks cheap.
//!
//! The assembler moves no load across a branch, so with a check before each, a thread waits for its
//! loads one by one. Every trap is the same and ends the launch, so a later check may be made early.

use std::collections::HashSet;

use crate::cfg::Cfg;
use crate::llvm::{Block, Kind, Opcode, Value};

/// Each merged check keeps an index in registers until its use.
const MAX_RUN: usize = 16;
/// The most instructions that one condition may take along.
const MAX_HOISTED: usize = 16;

/// A block that ends by either trapping or going on to a block that only it leads to.
#[derive(Clone, Copy)]
struct Check {
    branch: Value,
    traps_if: bool,
    next: usize,
}

fn is_trap(block: Block) -> bool {
    block
        .instructions()
        .next()
        .and_then(Value::callee)
        .is_some_and(|callee| callee.name() == "llvm.trap")
}

fn check_at(cfg: &Cfg, block: usize) -> Option<Check> {
    let branch = cfg.blocks[block].terminator();
    let &[yes, no] = cfg.successors[block].as_slice() else { return None };
    let (traps_if, next) = match [yes, no].map(|target| is_trap(cfg.blocks[target])) {
        [true, false] => (true, no),
        [false, true] => (false, yes),
        _ => return None,
    };
    (branch.opcode() == Opcode::BRANCH).then_some(Check { branch, traps_if, next })
}

/// Each check's condition, and the value with which it goes on.
pub(super) fn conditions(function: Value) -> Vec<(Value, bool)> {
    let cfg = Cfg::of(function);
    let checks = (0..cfg.blocks.len()).filter_map(|block| check_at(&cfg, block));
    checks.map(|check| (check.branch.condition(), !check.traps_if)).collect()
}

pub(super) fn merge(function: Value) {
    let cfg = Cfg::of(function);
    let mut is_merged = vec![false; cfg.blocks.len()];
    for start in 0..cfg.blocks.len() {
        let Some(first) = check_at(&cfg, start).filter(|_| !is_merged[start]) else { continue };
        let (mut run, mut block) = (Vec::new(), first.next);
        while run.len() + 1 < MAX_RUN && cfg.predecessors[block].len() == 1 && !is_merged[block] {
            let Some(check) = check_at(&cfg, block) else { break };
            run.push(cfg.blocks[block]);
            let mut hoisted = Vec::new();
            if !may_be_skipped(cfg.blocks[block])
                || !collect_hoistable(check.branch.condition(), &run, &mut hoisted)
            {
                break;
            }
            hoisted.into_iter().for_each(|instruction| instruction.move_before(first.branch));
            fold_into(first, check);
            is_merged[block] = true;
            block = check.next;
        }
    }
}

/// Whether a block always runs to its end, and prints nothing and waits for nobody on the way.
fn may_be_skipped(block: Block) -> bool {
    let is_plain = |callee: Value| {
        callee.kind() == Kind::FUNCTION
            && callee.name().starts_with("llvm.")
            && !callee.has_attribute("convergent")
    };
    block.instructions().filter_map(Value::callee).all(is_plain)
}

/// Adds, operands first, the instructions of `run` that a value needs, if all of them may move.
fn collect_hoistable(value: Value, run: &[Block], hoisted: &mut Vec<Value>) -> bool {
    if value.kind() != Kind::INSTRUCTION
        || !run.contains(&value.block())
        || hoisted.contains(&value)
    {
        return true;
    }
    let may_move = value.opcode().is_integer_arithmetic()
        && value.operands().all(|operand| collect_hoistable(operand, run, hoisted));
    hoisted.push(value);
    may_move && hoisted.len() <= MAX_HOISTED
}

/// Makes `first` trap where `later` would have, and `later` never.
fn fold_into(first: Check, later: Check) {
    let (branch, condition) = (first.branch, first.branch.condition());
    let constant = |value: bool| condition.ty().integer(value.into());
    let mut added = later.branch.condition();
    if later.traps_if != first.traps_if {
        added = branch.insert_not_before(added);
    }
    // A select and not an `or`: the later condition may be poison where the first one traps.
    let arms = if first.traps_if { [constant(true), added] } else { [added, constant(false)] };
    branch.set_condition(branch.insert_select_before(condition, arms));
    later.branch.set_condition(constant(!later.traps_if));
}

/// Turns each branch to a trap into a trap. After a far branch the assembler stops treating the
/// warp as converged, and moves its uniform values through ordinary registers.
pub(super) fn trap_in_place(ptx: &str) -> String {
    let lines: Vec<_> = ptx.lines().collect();
    let trap_labels = lines.windows(2).filter(|pair| pair[1].trim_start().starts_with("trap;"));
    let trap_labels: HashSet<_> =
        trap_labels.filter_map(|pair| pair[0].strip_suffix(':')).collect();
    let rewrite = |line: &&str| {
        let branch = line.strip_suffix(';').and_then(|line| line.rsplit_once(" \t"));
        let guard = branch
            .filter(|(_, label)| trap_labels.contains(label))
            .and_then(|(start, _)| start.strip_suffix("bra"));
        guard.map_or_else(|| format!("{line}\n"), |guard| format!("{guard}trap;\n"))
    };
    lines.iter().map(rewrite).collect()
}
