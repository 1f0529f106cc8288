//! What is known of an unsigned index from how it is computed.
//!
//! This trusts no `nuw` flag, as LLVM may have derived one from the very check that is to go.

use super::intrinsics::catalog_entry;
use crate::llvm::{Instruction, Opcode, Value};

/// How far into an expression to look. The cost doubles with each level.
const DEPTH: u32 = 8;

/// An upper bound on an integer of up to 64 bits, as unsigned.
pub(crate) fn largest(value: Value<'_>) -> Option<u64> {
    value.ty().bits().filter(|bits| *bits <= 64).map(|_| largest_within(value, DEPTH))
}

fn largest_within(value: Value<'_>, depth: u32) -> u64 {
    largest_without_wrapping(value, depth).unwrap_or_else(|| largest_of_type(value))
}

fn largest_of_type(value: Value<'_>) -> u64 {
    u64::MAX >> (64 - value.ty().bits().unwrap_or(64))
}

/// `None` where the operation is unknown, or may wrap.
fn largest_without_wrapping(value: Value<'_>, depth: u32) -> Option<u64> {
    if let Some(constant) = value.as_integer() {
        return Some(constant);
    }
    let (depth, instruction) = (depth.checked_sub(1)?, value.as_instruction()?);
    let operand = |index| largest_within(instruction.operand(index), depth);
    let shift = || instruction.operand(1).as_integer().filter(|bits| *bits < 64);
    let largest = match instruction.opcode() {
        Opcode::ZExt => operand(0),
        Opcode::Add => operand(0).checked_add(operand(1))?,
        Opcode::Mul => operand(0).checked_mul(operand(1))?,
        Opcode::Or => operand(0).checked_add(operand(1))?,
        Opcode::And => operand(0).min(operand(1)),
        Opcode::Shl => operand(0).checked_mul(1 << shift()?)?,
        Opcode::LShr => operand(0) >> shift()?,
        Opcode::Call => catalog_entry(instruction)?.range.as_ref()?.end - 1,
        _ => return None,
    };
    // A result that stays below the sign bit is not poison under an `nsw` flag either.
    (largest <= largest_of_type(value) / 2 || value.is(Opcode::ZExt)).then_some(largest)
}

/// Whether `low` is never above `high`. Both have one type, of up to 64 bits.
pub(crate) fn is_at_most<'m>(low: Value<'m>, high: Value<'m>) -> bool {
    is_at_most_within(low, high, DEPTH / 2)
}

fn is_at_most_within<'m>(low: Value<'m>, high: Value<'m>, depth: u32) -> bool {
    if low == high {
        return true;
    }
    if let Some(high) = high.as_integer() {
        return largest_within(low, DEPTH) <= high;
    }
    let (Some(depth), Some(high)) = (depth.checked_sub(1), high.as_instruction()) else {
        return false;
    };
    let at_most = |low, high| is_at_most_within(low, high, depth);
    let alike = low.as_op(high.opcode());
    let pairwise = |[a, b]: [u32; 2]| {
        alike.is_some_and(|low| {
            at_most(low.operand(0), high.operand(a)) && at_most(low.operand(1), high.operand(b))
        })
    };
    let never_wraps = || largest_without_wrapping(high.value(), DEPTH).is_some();
    match high.opcode() {
        Opcode::ZExt => alike.is_some_and(|low| {
            low.operand(0).ty() == high.operand(0).ty() && at_most(low.operand(0), high.operand(0))
        }),
        Opcode::Add => {
            let is_in_a_term = || high.operands().any(|term| at_most(low, term));
            (pairwise([0, 1]) || pairwise([1, 0]) || is_in_a_term()) && never_wraps()
        }
        Opcode::Mul => (pairwise([0, 1]) || pairwise([1, 0])) && never_wraps(),
        Opcode::Shl => pairwise([0, 1]) && never_wraps(),
        Opcode::Or => {
            let bits = |it: Instruction<'m>| it.operand(1).as_integer();
            let sets_fewer_bits = alike.is_some_and(|low| {
                low.operand(0) == high.operand(0)
                    && bits(low).zip(bits(high)).is_some_and(|(low, high)| low & !high == 0)
            });
            (sets_fewer_bits || at_most(low, high.operand(0))) && never_wraps()
        }
        _ => false,
    }
}
