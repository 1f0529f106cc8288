//! Finds the checks, such as bounds checks: branches that either trap or go on.

use super::cfg::Cfg;
use crate::llvm::{Block, Branch, Instruction, Opcode, Predicate, Value};

/// The most bounds that are looked for in one check.
const MAX_BOUNDS: usize = 32;

#[derive(Clone, Copy)]
pub(crate) struct Check<'m> {
    pub(crate) branch: Branch<'m>,
    /// The value of the branch's condition that leads to the trap.
    pub(crate) traps_if: bool,
    /// The block that follows otherwise.
    pub(crate) next: usize,
}

/// One `index < len` that a check requires, and the operand through which it does.
#[derive(Clone, Copy)]
pub(crate) struct Bound<'m> {
    pub(crate) index: Value<'m>,
    pub(crate) len: Value<'m>,
    /// It serves this check alone, so it may be changed.
    pub(crate) user: Instruction<'m>,
    pub(crate) operand: u32,
    /// The value of that operand where the bound holds.
    pub(crate) passes_if: bool,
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

    pub(crate) fn bounds(self) -> Vec<Bound<'m>> {
        let (mut pending, mut bounds) =
            (vec![(self.branch.instruction(), 0, !self.traps_if)], Vec::new());
        while let Some((user, operand, passes_if)) =
            pending.pop().filter(|_| bounds.len() < MAX_BOUNDS)
        {
            let (part, wanted) = match negated(user.operand(operand)) {
                Some(inner) => (inner, !passes_if),
                None => (user.operand(operand), passes_if),
            };
            let Some(part) = part.as_instruction() else { continue };
            if let Some([index, len]) = bound(part, wanted) {
                bounds.push(Bound { index, len, user, operand, passes_if });
            } else if wanted == passes_if && part.users().len() == 1 {
                pending
                    .extend(parts(part, wanted).into_iter().flatten().map(|it| (part, it, wanted)));
            }
        }
        bounds
    }
}

pub(crate) fn is_trap(block: Block<'_>) -> bool {
    let callee = block.first().as_call().and_then(|call| call.called_function());
    callee.is_some_and(|callee| callee.name() == "llvm.trap")
}

/// The operands of `join` that must each be `outcome` for it to be `outcome`.
pub(crate) fn parts(join: Instruction<'_>, outcome: bool) -> Option<[u32; 2]> {
    let is_opposite = |index| join.operand(index).as_integer() == Some((!outcome).into());
    match join.opcode() {
        _ if join.ty().bits() != Some(1) => None,
        Opcode::And if outcome => Some([0, 1]),
        Opcode::Or if !outcome => Some([0, 1]),
        Opcode::Select if outcome && is_opposite(2) => Some([0, 1]),
        Opcode::Select if !outcome && is_opposite(1) => Some([0, 2]),
        _ => None,
    }
}

/// The index and the length, if `compare` is `outcome` just where the index is `ult` the length.
pub(crate) fn bound(compare: Instruction<'_>, outcome: bool) -> Option<[Value<'_>; 2]> {
    let order = match (compare.predicate()?, outcome) {
        (Predicate::Ult, true) | (Predicate::Uge, false) => [0, 1],
        (Predicate::Ugt, true) | (Predicate::Ule, false) => [1, 0],
        _ => return None,
    };
    compare.operand(0).ty().bits().filter(|bits| *bits <= 64)?;
    Some(order.map(|index| compare.operand(index)))
}

/// The `x` of the `i1` `xor x, true`.
pub(crate) fn negated(condition: Value<'_>) -> Option<Value<'_>> {
    let xor = condition.as_op(Opcode::Xor).filter(|xor| xor.operand(1).as_integer() == Some(1))?;
    Some(xor.operand(0))
}
