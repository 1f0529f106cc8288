//! The assembler follows 64-bit sums and constant multiples as `factor * x + constant`, but keeps
//! only 32 bits of the factor. So it takes `(x * 65537) * 65536 + x + 55` for `x * 65537 + 55`.
//!
//! Where a chain's factor could outgrow 31 bits, an instruction that the assembler does not follow
//! starts a new one. A single factor of more than 32 bits it does not follow anyway.

use std::collections::HashMap;

use super::Rewriter;
use crate::llvm::{Opcode, Value};

const LARGEST_FACTOR: u64 = i32::MAX as u64;

pub(super) fn break_chains(rewriter: &mut Rewriter<'_>) {
    let mut factors = HashMap::new();
    for instruction in rewriter.instructions() {
        // A block may stand before those that it depends on, so operands are settled first.
        let mut pending = vec![instruction];
        while let Some(&value) = pending.last() {
            let terms = terms(value);
            let operands = terms.iter().map(|(index, _)| value.operand(*index));
            let unsettled: Vec<_> = operands.filter(|it| !factors.contains_key(it)).collect();
            if !unsettled.is_empty() && !factors.contains_key(&value) {
                pending.extend(unsettled);
                continue;
            }
            pending.pop();
            if !factors.contains_key(&value) {
                let factor = settle(rewriter, value, &terms, &factors);
                factors.insert(value, factor);
            }
        }
    }
}

/// Returns a bound on the factor of any variable in `value`, having restarted its operands' chains
/// if that would be too large.
fn settle(
    rewriter: &mut Rewriter<'_>,
    value: Value,
    terms: &[(u32, u64)],
    factors: &HashMap<Value, u64>,
) -> u64 {
    let own = |index: u32| factors[&value.operand(index)];
    let factor = terms
        .iter()
        .fold(0u64, |sum, &(index, scale)| sum.saturating_add(own(index).saturating_mul(scale)));
    if factor <= LARGEST_FACTOR {
        return factor.max(1);
    }
    for &(index, _) in terms {
        if factors[&value.operand(index)] > 1 {
            rewriter.hide_from_assembler(value, index);
        }
    }
    terms.iter().map(|(_, scale)| scale).sum()
}

/// Each operand that the assembler follows from this value, with the size of its factor.
fn terms(value: Value) -> Vec<(u32, u64)> {
    // LLVM packs small arrays into integers such as `i48`, which also lie in 64-bit registers.
    let width = |it: Value| it.ty().bits().filter(|bits| (33..=64).contains(bits));
    let Some((opcode, bits)) = value.as_opcode().zip(width(value)) else { return Vec::new() };
    let constant = || value.operand(1).as_integer();
    let magnitude = |it: u64| ((it << (64 - bits)).cast_signed() >> (64 - bits)).unsigned_abs();
    let scaled = |scale: Option<u64>| {
        Vec::from_iter(scale.filter(|it| *it <= u32::MAX.into()).map(|it| (0, it)))
    };
    let mut terms = match opcode {
        // The back end makes a sum of an `or` whose operands share no bit.
        Opcode::ADD | Opcode::SUB | Opcode::OR => vec![(0, 1), (1, 1)],
        Opcode::MUL => scaled(constant().map(magnitude)),
        Opcode::SHIFT_LEFT => scaled(constant().map(|count| 1 << count.min(63))),
        // The back end drops a mask that it finds to clear nothing.
        Opcode::AND if constant().is_some() => vec![(0, 1)],
        Opcode::ZERO_EXTEND | Opcode::SIGN_EXTEND | Opcode::TRUNCATE => vec![(0, 1)],
        _ => Vec::new(),
    };
    terms.retain(|&(index, _)| {
        width(value.operand(index)).is_some() && value.operand(index).as_integer().is_none()
    });
    terms
}
