//! Finds block barriers under a branch that may differ between the threads of a block.
//!
//! It errs towards reporting: a value that only happens to be equal in all threads counts as
//! differing. Paths that end in a trap are left out, as a trap stops every thread.

use std::collections::HashSet;

use cukiln_formats::stage::Kernel;

use crate::Finding;
use crate::cfg::{Cfg, flood};
use crate::llvm::{Kind, Opcode, Value};
use crate::lower::pipeline::Optimised;
use crate::symbol::BARRIER;

pub(super) fn check(code: &Optimised<'_>, kernel: &Kernel) -> Option<Finding> {
    let entry = code.module.function(&kernel.entry)?;
    let reaches_barrier = |function: &Value| {
        code.graph.reach(*function).order.iter().any(|node| node.name().starts_with(BARRIER))
    };
    let functions =
        code.graph.reach(entry).order.into_iter().filter(|node| node.kind() == Kind::FUNCTION);
    let synchronising: HashSet<Value> = functions.filter(reaches_barrier).collect();
    let mut bodies = synchronising.iter().filter(|function| !function.is_declaration());
    bodies.any(|function| has_divergent_call(*function, *function == entry, &synchronising)).then(|| Finding {
        kernel: kernel.name.clone(),
        problem: "has a barrier under a branch that depends on the thread".to_owned(),
        call_path: Vec::new(),
        help: "every thread of a block must reach each sync_threads; the CPU executor checks a given launch".to_owned(),
    })
}

/// Whether an instruction's result may differ between threads even when its operands do not.
fn is_source(instruction: Value) -> bool {
    let Some(callee) = instruction.callee() else {
        return matches!(
            instruction.opcode(),
            Opcode::ALLOCA | Opcode::COMPARE_EXCHANGE | Opcode::READ_MODIFY_WRITE
        );
    };
    let name = callee.name();
    match name.strip_prefix("llvm.nvvm.read.ptx.sreg.") {
        Some(register) => {
            !["ntid", "ctaid", "nctaid"].iter().any(|uniform| register.starts_with(uniform))
        }
        // Warp operations differ from warp to warp, and nothing is known of other functions.
        None => {
            callee.kind() != Kind::FUNCTION
                || callee.has_attribute("convergent")
                || !name.starts_with("llvm.")
        }
    }
}

fn has_divergent_call(function: Value, is_entry: bool, synchronising: &HashSet<Value>) -> bool {
    let mut cfg = Cfg::of(function);
    let returns: Vec<_> = (0..cfg.blocks.len())
        .filter(|block| cfg.blocks[*block].terminator().opcode() == Opcode::RETURN)
        .collect();
    let live = flood(&cfg.predecessors, returns.clone(), None);
    cfg.successors.iter_mut().for_each(|targets| targets.retain(|target| live[*target]));

    let mut pending: Vec<_> =
        function.instructions().filter(|instruction| is_source(*instruction)).collect();
    if !is_entry {
        pending.extend(function.parameters());
    }
    let mut divergent = HashSet::new();
    while let Some(value) = pending.pop() {
        if !divergent.insert(value) {
            continue;
        }
        pending.extend(value.users());
        let is_terminator =
            value.kind() == Kind::INSTRUCTION && value.block().terminator() == value;
        let block = is_terminator
            .then(|| cfg.blocks.iter().position(|block| *block == value.block()))
            .flatten();
        let Some(block) = block.filter(|block| {
            cfg.successors[*block].iter().any(|target| *target != cfg.successors[*block][0])
        }) else {
            continue;
        };
        let (region, join) = region_of(&cfg, block, &returns);
        let inside = || {
            cfg.blocks.iter().zip(&region).filter(|(_, inside)| **inside).map(|(block, _)| *block)
        };
        if inside()
            .flat_map(|block| block.instructions())
            .filter_map(Value::callee)
            .any(|callee| synchronising.contains(&callee))
        {
            return true;
        }
        // Which way a thread came decides these.
        let merges = inside()
            .chain(join.map(|join| cfg.blocks[join]))
            .flat_map(|block| block.instructions());
        pending.extend(merges.filter(|instruction| instruction.opcode() == Opcode::PHI));
    }
    false
}

/// The blocks between a branch and the first one that all its ways must pass, and that one.
fn region_of(cfg: &Cfg, branch: usize, returns: &[usize]) -> (Vec<bool>, Option<usize>) {
    let before = |wall| flood(&cfg.successors, cfg.successors[branch].iter().copied(), wall);
    let after_branch = before(None);
    let candidates = (0..cfg.blocks.len()).filter(|block| after_branch[*block] && *block != branch);
    let joins = candidates
        .map(|join| (before(Some(join)), Some(join)))
        .filter(|(region, _)| !returns.iter().any(|block| region[*block]));
    let nearest = joins.min_by_key(|(region, _)| region.iter().filter(|inside| **inside).count());
    nearest.unwrap_or_else(|| (before(None), None))
}
