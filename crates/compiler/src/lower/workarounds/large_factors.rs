//! The assembler follows 64-bit sums and constant multiples as `factor * x + constant`, but keeps
//! only 32 bits of the factor. So it takes `(x * 65537) * 65536 + x + 55` for `x * 65537 + 55`.
//!
//! Where a chain's factor could outgrow 31 bits, an instruction that the assembler does not follow
//! starts a new one. A single factor of more than 32 bits it does not follow anyway.

use std::collections::HashMap;

use super::Rewriter;
use crate::llvm::{Opcode, Value};

const LARGEST_FACTOR: u64 = i32::MAX as u64;

/// Leaves the value as it is, at the cost of one instruction. The assembler sees through moves.
const RESTART: &str = r#"%halves = bitcast i64 %a to <2 x i32>
    %high = extractelement <2 x i32> %halves, i32 1
    %same = call i32 asm "prmt.b32 $0, $1, 0, 0x3210;", "=r,r"(i32 %high) nounwind willreturn memory(none)
    %joined = insertelement <2 x i32> %halves, i32 %same, i32 1
    %r = bitcast <2 x i32> %joined to i64"#;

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
        let operand = value.operand(index);
        if factors[&operand] > 1 {
            value.set_operand(index, rewriter.insert(value, operand.ty(), &[operand], RESTART));
        }
    }
    terms.iter().map(|(_, scale)| scale).sum()
}

/// Each operand that the assembler follows from this value, with the size of its factor.
fn terms(value: Value) -> Vec<(u32, u64)> {
    let constant = || value.operand(1).as_integer();
    let scaled = |scale: Option<u64>| scale.filter(|it| *it <= u32::MAX.into()).map(|it| (0, it));
    let mut terms = match value.as_opcode().filter(|_| value.ty().bits() == Some(64)) {
        // The back end makes a sum of an `or` whose operands share no bit.
        Some(Opcode::ADD | Opcode::SUB | Opcode::OR) => vec![(0, 1), (1, 1)],
        Some(Opcode::MUL) => {
            Vec::from_iter(scaled(constant().map(|it| it.cast_signed().unsigned_abs())))
        }
        Some(Opcode::SHIFT_LEFT) => {
            Vec::from_iter(scaled(constant().map(|bits| 1 << bits.min(63))))
        }
        _ => Vec::new(),
    };
    terms.retain(|(index, _)| value.operand(*index).as_integer().is_none());
    terms
}
