//! Which values would be constants if some loops of constant length were unrolled.

use std::collections::{BTreeSet, HashSet};

use super::cfg::{Cfg, flood};
use super::dominators::Dominators;
use super::intrinsics::{is_integer_arithmetic, llvm_name};
use super::loops::{Loop, Loops};
use super::origins;
use crate::llvm::{Function, Instruction, Opcode, Phi, Value};

/// What a value helps to decide.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Index,
    /// A loop's. LLVM cannot count the turns of one that a constant table ends, such as the loop over a
    /// format string, so no hint would unroll it.
    Length,
}

pub(crate) struct Counters<'m> {
    cfg: Cfg<'m>,
    dominators: Dominators,
    loops: Loops,
    goes_on: Vec<bool>,
}

impl<'m> Counters<'m> {
    pub(crate) fn of(function: Function<'m>) -> Self {
        let cfg = Cfg::of(function);
        let dominators = Dominators::of(&cfg);
        Self { loops: Loops::of(&cfg, &dominators), goes_on: cfg.goes_on(), cfg, dominators }
    }

    /// The branch that ends each loop whose counters decide `values`. `None` if run-time data has a
    /// part in one of the values, or in the length of such a loop.
    pub(crate) fn loops_behind(&self, values: Vec<Value<'m>>) -> Option<Vec<Instruction<'m>>> {
        let mut pending: Vec<_> = values.into_iter().map(|value| (value, Role::Index)).collect();
        let (mut seen, mut ends) = (HashSet::new(), BTreeSet::new());
        while let Some((value, role)) = pending.pop() {
            if value.as_constant().is_some() || !seen.insert((value, role)) {
                continue;
            }
            let (instruction, in_same_role) = (value.as_instruction()?, |input| (input, role));
            let Some(phi) = instruction.as_phi() else {
                pending.extend(inputs(instruction, role)?.into_iter().map(in_same_role));
                continue;
            };
            let block = self.cfg.number_of(instruction);
            let mut sources = self.cfg.predecessors[block].clone();
            if let Some(found) = self.loops.0.iter().find(|found| found.header == block) {
                let exits = self.exits(found);
                let is_always_passed = |exit: &&usize| {
                    found.latches.iter().all(|latch| self.dominators.dominates(**exit, *latch))
                };
                ends.insert(*exits.iter().rfind(is_always_passed)?);
                if self.differs(phi, &found.latches) {
                    return None;
                }
                let conditions = exits.into_iter().filter_map(|exit| self.condition(exit));
                pending.extend(conditions.map(|condition| (condition, Role::Length)));
                sources.retain(|source| !found.holds[*source]);
            }
            if self.differs(phi, &sources) {
                let conditions =
                    self.conditions_between(self.dominators.immediate(block)?, sources);
                pending.extend(conditions.into_iter().map(in_same_role));
            }
            pending.extend(phi.operands().map(in_same_role));
        }
        Some(ends.into_iter().map(|block| self.cfg.blocks[block].terminator()).collect())
    }

    /// The blocks that leave a loop other than by a panic. A bounds check gives no loop its length.
    fn exits(&self, found: &Loop) -> Vec<usize> {
        let leaves = |next: &usize| !found.holds[*next] && self.goes_on[*next];
        let blocks = (0..self.cfg.blocks.len()).filter(|block| found.holds[*block]);
        blocks.filter(|block| self.cfg.successors[*block].iter().any(leaves)).collect()
    }

    /// Whether it matters to a phi from which of these blocks control comes.
    fn differs(&self, phi: Phi<'m>, sources: &[usize]) -> bool {
        let incoming = |source: usize| phi.incoming(self.cfg.blocks[source]);
        sources.windows(2).any(|pair| incoming(pair[0]) != incoming(pair[1]))
    }

    /// What decides the way from a dominator to one of `targets`.
    fn conditions_between(&self, dominator: usize, targets: Vec<usize>) -> Vec<Value<'m>> {
        let mut between = flood(&self.cfg.predecessors, targets, Some(dominator));
        between[dominator] = true;
        let blocks = (0..between.len()).filter(|block| between[*block]);
        blocks.filter_map(|block| self.condition(block)).collect()
    }

    /// What a block branches on, unless that only decides whether it panics.
    fn condition(&self, block: usize) -> Option<Value<'m>> {
        let ways = self.cfg.successors[block].iter().filter(|next| self.goes_on[**next]).count();
        let block = self.cfg.blocks[block];
        (ways > 1).then(|| match block.branch() {
            Some(branch) => branch.condition(),
            None => block.terminator().operand(0),
        })
    }
}

/// The values that make an instruction a constant once they are constants, if there are such. A
/// local's address counts as one.
fn inputs(instruction: Instruction<'_>, role: Role) -> Option<Vec<Value<'_>>> {
    use Opcode::*;
    const BIT_FUNCTIONS: [&str; 7] = ["abs", "bitreverse", "ctlz", "ctpop", "cttz", "fshl", "fshr"];
    let is_table = |origin: Value<'_>| {
        origin.as_variable().is_some_and(|it| it.is_constant() && !it.is_externally_initialized())
    };
    let folds = match instruction.opcode() {
        Alloca | GetElementPtr | AddrSpaceCast | PtrToInt | Freeze => true,
        UDiv | SDiv | URem | SRem => true,
        Load => {
            role == Role::Index && origins::of(instruction.operand(0)).into_iter().all(is_table)
        }
        _ => {
            is_integer_arithmetic(instruction)
                || llvm_name(instruction).is_some_and(|name| BIT_FUNCTIONS.contains(&&*name))
        }
    };
    folds.then(|| instruction.operands().collect())
}
