//! Makes comparisons of indices cheap. A `usize` has 64 bits, and a GPU's registers have 32.

use crate::analysis::cfg::Cfg;
use crate::analysis::checks::Check;
use crate::analysis::ranges;
use crate::error::Error;
use crate::llvm::{Builder, Instruction, Opcode, Predicate, Value};
use crate::lower::code::Code;

/// The most conditions of one check that are compared with each other.
const MAX_CONDITIONS: usize = 32;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    for cfg in code.module.definitions().into_iter().map(Cfg::of) {
        for check in (0..cfg.blocks.len()).filter_map(|block| Check::at(&cfg, block)) {
            drop_implied(check.branch.condition(), !check.traps_if);
        }
    }
    let mut rewriter = code.rewriter();
    let compares = rewriter.instructions().into_iter().filter(|it| it.is(Opcode::ICmp));
    let wide = compares.filter(|compare| compare.operand(0).ty().bits() == Some(64));
    let joined: Vec<_> = wide.filter(|it| !narrow(*it) && is_joined(*it)).collect();
    // The back end would turn `a < n && b < n` into `max(a, b) < n`, which is twice the work.
    joined.into_iter().for_each(|compare| rewriter.hide(compare));
    Ok(())
}

/// Whether a strict unsigned comparison is only used in an `and` or an `or` with another.
fn is_joined(compare: Instruction<'_>) -> bool {
    let is_join = |user| parts(user, true).or(parts(user, false)).is_some();
    bound(compare, true).or(bound(compare, false)).is_some()
        && matches!(compare.users()[..], [user] if is_join(user))
}

/// Replaces an `icmp` whose sides both fit in 32 bits, and says whether it did.
fn narrow(compare: Instruction<'_>) -> bool {
    let sides = [0, 1].map(|index| compare.operand(index));
    let fits = |side: &Value<'_>| ranges::largest(*side).is_some_and(|it| it <= u32::MAX.into());
    let predicate = compare.predicate().filter(|it| !it.is_signed() && sides.iter().all(fits));
    if let Some(predicate) = predicate {
        let builder = Builder::before(compare);
        compare.replace_with(builder.icmp(predicate, sides.map(|side| builder.trunc(side, 32))));
    }
    predicate.is_some()
}

/// The operands of `join` that must each be `outcome` for it to be `outcome`.
fn parts(join: Instruction<'_>, outcome: bool) -> Option<[u32; 2]> {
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
fn bound(compare: Instruction<'_>, outcome: bool) -> Option<[Value<'_>; 2]> {
    let order = match (compare.predicate()?, outcome) {
        (Predicate::Ult, true) | (Predicate::Uge, false) => [0, 1],
        (Predicate::Ugt, true) | (Predicate::Ule, false) => [1, 0],
        _ => return None,
    };
    compare.operand(0).ty().bits().filter(|bits| *bits <= 64)?;
    Some(order.map(|index| compare.operand(index)))
}

/// The `x` of the `i1` `xor x, true`.
fn negated(condition: Value<'_>) -> Option<Value<'_>> {
    let xor = condition.as_op(Opcode::Xor).filter(|xor| xor.operand(1).as_integer() == Some(1))?;
    Some(xor.operand(0))
}

/// Within one check, drops `i < len` where there is `j < len` and `i` is at most `j`.
fn drop_implied(condition: Value<'_>, passes_if: bool) {
    let mut joins = Vec::from_iter(condition.as_instruction().map(|join| (join, passes_if)));
    let mut bounds = Vec::new();
    while let Some((join, outcome)) = joins.pop().filter(|_| bounds.len() < MAX_CONDITIONS) {
        // A join is changed in place, which is right only for the check itself.
        if join.users().len() > 1 {
            continue;
        }
        for index in parts(join, outcome).into_iter().flatten() {
            let (part, wanted) = match negated(join.operand(index)) {
                Some(inner) => (inner, !outcome),
                None => (join.operand(index), outcome),
            };
            let Some(part) = part.as_instruction() else { continue };
            match bound(part, wanted) {
                Some(bound) => bounds.push((bound, join, index, outcome)),
                None if wanted == outcome => joins.push((part, outcome)),
                None => {}
            }
        }
    }
    let mut is_dropped = vec![false; bounds.len()];
    for (number, &([low, len], join, index, outcome)) in bounds.iter().enumerate() {
        let implies = |other: usize| {
            let [high, other_len] = bounds[other].0;
            other != number
                && !is_dropped[other]
                && other_len == len
                && ranges::is_at_most(low, high)
        };
        if (0..bounds.len()).any(implies) {
            is_dropped[number] = true;
            join.set_operand(index, join.module().integer(join.ty(), outcome.into()).value());
        }
    }
}
