//! Makes comparisons of indices cheap. A `usize` has 64 bits, and a GPU's registers have 32.

use super::{checks, ranges};
use crate::Error;
use crate::llvm::{Linkage, Machine, Module, Opcode, Predicate, Value};

/// The most conditions of one check that are compared with each other.
const MAX_CONDITIONS: usize = 32;

/// Hides a condition from the back end. The assembler removes the move.
const OPAQUE: &str = r#"
define i1 @cukiln.opaque(i1 %condition) alwaysinline {
  %same = call i1 asm "mov.pred $0, $1;", "=b,b"(i1 %condition) nounwind willreturn memory(none)
  ret i1 %same
}"#;

/// The caller is to inline what this adds.
pub(super) fn simplify(module: &Module<'_>, machine: &Machine) -> Result<(), Error> {
    for (condition, passes_if) in module.functions().into_iter().flat_map(checks::conditions) {
        drop_implied(condition, passes_if);
    }
    let compares: Vec<_> = module.instructions().filter(|it| it.is(Opcode::COMPARE)).collect();
    let wide = compares.into_iter().filter(|compare| compare.operand(0).ty().bits() == Some(64));
    let joined: Vec<_> = wide.filter(|it| !narrow(*it) && is_joined(*it)).collect();
    if joined.is_empty() {
        return Ok(());
    }
    // The back end would turn `a < n && b < n` into `max(a, b) < n`, which is twice the work.
    module.link_text(OPAQUE, machine)?;
    let opaque = module.function("cukiln.opaque").expect("it was just linked");
    opaque.set_linkage(Linkage::INTERNAL);
    for compare in joined {
        let hidden = compare.next().insert_call_before(opaque, &[compare]);
        compare.redirect_uses(hidden);
        hidden.set_operand(0, compare);
    }
    Ok(())
}

/// Whether a comparison of sizes is only used in an `and` or an `or` with another.
fn is_joined(compare: Value) -> bool {
    let is_join = |user: Value| parts(user, true).or(parts(user, false)).is_some();
    bound(compare, true).or(bound(compare, false)).is_some()
        && matches!(compare.users()[..], [user] if is_join(user))
}

/// Replaces a comparison whose sides both fit in 32 bits, and says whether it did.
fn narrow(compare: Value) -> bool {
    let sides = [0, 1].map(|index| compare.operand(index));
    let fits = |side: &Value| ranges::largest(*side).is_some_and(|it| it <= u32::MAX.into());
    let predicate = compare.predicate().filter(|it| !it.is_signed() && sides.iter().all(fits));
    if let Some(predicate) = predicate {
        compare.replace_with(compare.insert_narrow_compare_before(predicate, sides));
    }
    predicate.is_some()
}

/// The operands of `join` that must each be `outcome` for it to be `outcome`.
fn parts(join: Value, outcome: bool) -> Option<[u32; 2]> {
    let is_opposite = |index| join.operand(index).as_integer() == Some((!outcome).into());
    match join.as_opcode().filter(|_| join.ty().bits() == Some(1))? {
        Opcode::AND if outcome => Some([0, 1]),
        Opcode::OR if !outcome => Some([0, 1]),
        Opcode::SELECT if outcome && is_opposite(2) => Some([0, 1]),
        Opcode::SELECT if !outcome && is_opposite(1) => Some([0, 2]),
        _ => None,
    }
}

/// The index and the length, if `compare` is `outcome` just where the index is below the length.
fn bound(compare: Value, outcome: bool) -> Option<[Value; 2]> {
    let order = match (compare.predicate()?, outcome) {
        (Predicate::BELOW, true) | (Predicate::NOT_BELOW, false) => [0, 1],
        (Predicate::ABOVE, true) | (Predicate::NOT_ABOVE, false) => [1, 0],
        _ => return None,
    };
    compare.operand(0).ty().bits().filter(|bits| *bits <= 64)?;
    Some(order.map(|index| compare.operand(index)))
}

/// Within one check, drops `i < len` where there is `j < len` and `i` is at most `j`.
fn drop_implied(condition: Value, passes_if: bool) {
    let (mut joins, mut bounds) = (vec![(condition, passes_if)], Vec::new());
    while let Some((join, outcome)) = joins.pop().filter(|_| bounds.len() < MAX_CONDITIONS) {
        // Another user would see the change.
        if join.users().len() > 1 {
            continue;
        }
        for index in parts(join, outcome).into_iter().flatten() {
            let (part, wanted) = match join.operand(index).negated() {
                Some(inner) => (inner, !outcome),
                None => (join.operand(index), outcome),
            };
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
            join.set_operand(index, join.ty().integer(outcome.into()));
        }
    }
}
