//! Loops with one way in and one way round, and how their values change from turn to turn.

use super::cfg::Cfg;
use super::dominators::Dominators;
use super::loops::{Loop, Loops};
use crate::llvm::{Block, Function, Instruction, Opcode, Value};

pub(crate) struct Cycle<'m> {
    /// The one block outside that leads to the header. It may lead elsewhere too.
    pub(crate) entry: Block<'m>,
    pub(crate) header: Block<'m>,
    pub(crate) latch: Block<'m>,
    pub(crate) blocks: Vec<Block<'m>>,
    /// The blocks that each whole iteration passes.
    pub(crate) spine: Vec<Block<'m>>,
}

impl<'m> Cycle<'m> {
    pub(crate) fn all(function: Function<'m>) -> Vec<Self> {
        let cfg = Cfg::of(function);
        let dominators = Dominators::of(&cfg);
        let loops = Loops::of(&cfg, &dominators).0;
        loops.iter().filter_map(|found| Self::new(&cfg, &dominators, found)).collect()
    }

    pub(crate) fn new(cfg: &Cfg<'m>, dominators: &Dominators, found: &Loop) -> Option<Self> {
        let (&[latch], &[one, other]) = (&found.latches[..], &cfg.predecessors[found.header][..])
        else {
            return None;
        };
        let inside = (0..cfg.blocks.len()).filter(|block| found.holds[*block]);
        let spine = inside.clone().filter(|block| dominators.dominates(*block, latch));
        Some(Self {
            entry: cfg.blocks[if one == latch { other } else { one }],
            header: cfg.blocks[found.header],
            latch: cfg.blocks[latch],
            blocks: inside.map(|block| cfg.blocks[block]).collect(),
            spine: spine.map(|block| cfg.blocks[block]).collect(),
        })
    }

    pub(crate) fn instructions(&self) -> impl Iterator<Item = Instruction<'m>> {
        self.blocks.iter().flat_map(|block| block.instructions())
    }

    /// The instruction of the loop that computes a value, unless that is loop-invariant.
    pub(crate) fn varying(&self, value: Value<'m>) -> Option<Instruction<'m>> {
        value.as_instruction().filter(|instruction| self.blocks.contains(&instruction.block()))
    }

    /// What a phi of the header holds in the first iteration and in the next.
    pub(crate) fn as_variable(&self, value: Value<'m>) -> Option<[Value<'m>; 2]> {
        let phi = value.as_instruction()?.as_phi().filter(|phi| phi.block() == self.header)?;
        Some([phi.incoming(self.entry)?, phi.incoming(self.latch)?])
    }

    /// The constant by which an integer goes up in each iteration, wrapping.
    pub(crate) fn step(&self, value: Value<'m>) -> Option<u64> {
        if let Some([_, next]) = self.as_variable(value) {
            let (mut sum, mut step) = (next, 0u64);
            while sum != value {
                let add = self.varying(sum)?.as_op(Opcode::Add)?;
                (sum, step) = (add.operand(0), step.wrapping_add(add.operand(1).as_integer()?));
            }
            return Some(step);
        }
        let whole = self.varying(value)?;
        match (
            whole.opcode(),
            [0, 1].map(|it| whole.operands().nth(it).and_then(|it| self.varying(it))),
        ) {
            (Opcode::Add | Opcode::Sub, [Some(term), None]) | (Opcode::Add, [None, Some(term)]) => {
                self.step(term.value())
            }
            _ => None,
        }
    }

    /// For an integer that goes up by one in each iteration, two invariants whose wrapping sum is its first value.
    pub(crate) fn as_counter(&self, value: Value<'m>) -> Option<[Value<'m>; 2]> {
        let start = |value: Value<'m>| {
            let [first, next] = self.as_variable(value)?;
            let step = next.as_op(Opcode::Add).filter(|add| add.operand(0) == value)?;
            (step.operand(1).as_integer() == Some(1)).then_some(first)
        };
        value.ty().bits()?;
        if let Some(first) = start(value) {
            return Some([first, value.module().integer(value.ty(), 0).value()]);
        }
        let sum = value.as_op(Opcode::Add)?;
        [[0, 1], [1, 0]].into_iter().find_map(|order| {
            let [counter, offset] = order.map(|index| sum.operand(index));
            start(counter).filter(|_| self.varying(offset).is_none()).map(|first| [first, offset])
        })
    }
}
