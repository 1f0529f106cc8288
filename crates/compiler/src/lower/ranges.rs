//! What is known of an unsigned index from how it is computed.
//!
//! This trusts no `nuw` flag, as LLVM may have derived one from the very check that is to go.

use crate::llvm::{Opcode, Value};

/// How far into an expression to look. The cost doubles with each level.
const DEPTH: u32 = 8;

/// The largest value of each special register whose name starts so.
const REGISTERS: [(&str, u64); 6] = [
    ("tid.", 1023),
    ("ntid.", 1024),
    ("ctaid.x", i32::MAX as u64),
    ("nctaid.x", i32::MAX as u64),
    ("ctaid.", 65535),
    ("nctaid.", 65535),
];

/// An integer of up to 64 bits is never above this.
pub(super) fn largest(value: Value) -> Option<u64> {
    value.ty().bits().filter(|bits| *bits <= 64).map(|_| largest_within(value, DEPTH))
}

fn largest_within(value: Value, depth: u32) -> u64 {
    largest_without_wrapping(value, depth).unwrap_or_else(|| largest_of_type(value))
}

fn largest_of_type(value: Value) -> u64 {
    u64::MAX >> (64 - value.ty().bits().unwrap_or(64))
}

/// `None` where the operation is unknown, or may wrap.
fn largest_without_wrapping(value: Value, depth: u32) -> Option<u64> {
    if let Some(constant) = value.as_integer() {
        return Some(constant);
    }
    let depth = depth.checked_sub(1)?;
    let operand = |index| largest_within(value.operand(index), depth);
    let shift = || value.operand(1).as_integer().filter(|bits| *bits < 64);
    let largest = match value.as_opcode()? {
        Opcode::ZERO_EXTEND => operand(0),
        Opcode::ADD => operand(0).checked_add(operand(1))?,
        Opcode::MUL => operand(0).checked_mul(operand(1))?,
        Opcode::OR => operand(0).checked_add(operand(1))?,
        Opcode::AND => operand(0).min(operand(1)),
        Opcode::SHIFT_LEFT => operand(0).checked_mul(1 << shift()?)?,
        Opcode::SHIFT_RIGHT => operand(0) >> shift()?,
        Opcode::CALL => {
            let name = value.callee()?.name();
            let register = name.strip_prefix("llvm.nvvm.read.ptx.sreg.")?;
            REGISTERS.iter().find(|(prefix, _)| register.starts_with(prefix))?.1
        }
        _ => return None,
    };
    // Below the sign bit, so that no `nsw` flag can be wrong either.
    (largest <= largest_of_type(value) / 2 || value.is(Opcode::ZERO_EXTEND)).then_some(largest)
}

/// Whether `low` is never above `high`. Both have one type, of up to 64 bits.
pub(super) fn is_at_most(low: Value, high: Value) -> bool {
    is_at_most_within(low, high, DEPTH / 2)
}

fn is_at_most_within(low: Value, high: Value, depth: u32) -> bool {
    if low == high {
        return true;
    }
    if let Some(high) = high.as_integer() {
        return largest_within(low, DEPTH) <= high;
    }
    let (Some(depth), Some(opcode)) = (depth.checked_sub(1), high.as_opcode()) else {
        return false;
    };
    let at_most = |low, high| is_at_most_within(low, high, depth);
    let pairwise = |[a, b]: [u32; 2]| {
        low.is(opcode)
            && at_most(low.operand(0), high.operand(a))
            && at_most(low.operand(1), high.operand(b))
    };
    let is_exact = || largest_without_wrapping(high, DEPTH).is_some();
    match opcode {
        Opcode::ZERO_EXTEND => {
            low.is(opcode)
                && low.operand(0).ty() == high.operand(0).ty()
                && at_most(low.operand(0), high.operand(0))
        }
        Opcode::ADD => {
            let is_in_a_term = || high.operands().any(|term| at_most(low, term));
            (pairwise([0, 1]) || pairwise([1, 0]) || is_in_a_term()) && is_exact()
        }
        Opcode::MUL => (pairwise([0, 1]) || pairwise([1, 0])) && is_exact(),
        Opcode::SHIFT_LEFT => pairwise([0, 1]) && is_exact(),
        Opcode::OR => {
            let bits = |it: Value| it.operand(1).as_integer();
            let sets_fewer_bits = low.is(opcode)
                && low.operand(0) == high.operand(0)
                && bits(low).zip(bits(high)).is_some_and(|(low, high)| low & !high == 0);
            (sets_fewer_bits || at_most(low, high.operand(0))) && is_exact()
        }
        _ => false,
    }
}
