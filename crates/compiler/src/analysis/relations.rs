//! What branches show of pairs of integers.

use std::collections::HashMap;

use super::cfg::Cfg;
use super::checks::{negated, parts};
use crate::llvm::{Opcode, Predicate, Value};

/// The most parts that are read of one condition or one value.
pub(super) const MAX_PARTS: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Relation {
    /// As unsigned.
    AtMost,
    Unequal,
}

/// An integer as unsigned, in whichever width.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Number<'m> {
    Constant(u64),
    Value(Value<'m>),
}

fn number(value: Value<'_>) -> Number<'_> {
    let unextended = value.as_op(Opcode::ZExt).map_or(value, |cast| cast.operand(0));
    value.as_integer().map_or(Number::Value(unextended), Number::Constant)
}

/// The first blocks in which each relation holds.
pub(super) struct Relations<'m>(HashMap<(Relation, [Number<'m>; 2]), Vec<usize>>);

impl<'m> Relations<'m> {
    pub(super) fn of(cfg: &Cfg<'m>) -> Self {
        use Relation::*;
        let mut firsts: HashMap<_, Vec<_>> = HashMap::new();
        for (next, sources) in cfg.predecessors.iter().enumerate() {
            let &[block] = &sources[..] else { continue };
            let Some((condition, outcome)) = condition_of_edge(cfg, block, next) else { continue };
            for (predicate, [a, b]) in comparisons(condition, outcome) {
                let shown: &[_] = match predicate {
                    Predicate::Ule => &[(AtMost, [a, b])],
                    Predicate::Uge => &[(AtMost, [b, a])],
                    Predicate::Ult => &[(AtMost, [a, b]), (Unequal, [a, b])],
                    Predicate::Ugt => &[(AtMost, [b, a]), (Unequal, [b, a])],
                    Predicate::Ne => &[(Unequal, [a, b]), (Unequal, [b, a])],
                    _ => &[],
                };
                for (relation, pair) in shown {
                    firsts.entry((*relation, pair.map(number))).or_default().push(next);
                }
            }
        }
        Self(firsts)
    }

    /// It holds in all that one of these blocks dominates.
    pub(super) fn from(
        &self,
        relation: Relation,
        pair: [Value<'m>; 2],
    ) -> impl Iterator<Item = usize> {
        self.0.get(&(relation, pair.map(number))).into_iter().flatten().copied()
    }
}

pub(super) fn condition_of_edge<'m>(
    cfg: &Cfg<'m>,
    block: usize,
    next: usize,
) -> Option<(Value<'m>, bool)> {
    let (branch, successors) = (cfg.blocks[block].branch()?, &cfg.successors[block]);
    (successors[0] != successors[1]).then(|| (branch.condition(), next == successors[0]))
}

/// The comparisons of integers that hold if a condition has this outcome.
pub(super) fn comparisons(condition: Value<'_>, outcome: bool) -> Vec<(Predicate, [Value<'_>; 2])> {
    let (mut pending, mut found) = (vec![(condition, outcome)], Vec::new());
    for _ in 0..MAX_PARTS {
        let Some((part, outcome)) = pending.pop() else { break };
        let Some(part) = part.as_instruction() else { continue };
        if let Some(predicate) =
            part.predicate().filter(|_| part.operand(0).ty().bits().is_some_and(|it| it <= 64))
        {
            let predicate = if outcome { predicate } else { predicate.negated() };
            found.push((predicate, [0, 1].map(|index| part.operand(index))));
        } else if let Some(inner) = negated(part.value()) {
            pending.push((inner, !outcome));
        } else if part.is(Opcode::Freeze) {
            pending.push((part.operand(0), outcome));
        } else {
            pending.extend(
                parts(part, outcome).into_iter().flatten().map(|it| (part.operand(it), outcome)),
            );
        }
    }
    found
}
