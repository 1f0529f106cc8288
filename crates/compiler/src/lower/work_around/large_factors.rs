//! The assembler follows 64-bit sums and constant multiples as `factor * x + constant`, but keeps
//! only 32 bits of the factor. So it takes `(x * 65537) * 65536 + x + 55` for `x * 65537 + 55`.
//!
//! Where a chain's factor could outgrow 31 bits, an instruction that the assembler does not follow
//! starts a new one. A single factor of more than 32 bits it does not follow anyway.

use std::collections::HashMap;

use crate::error::Error;
use crate::llvm::{Instruction, Opcode, Value};
use crate::lower::code::Code;
use crate::lower::rewriter::Rewriter;

const LARGEST_FACTOR: u64 = i32::MAX as u64;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let mut rewriter = code.rewriter();
    let mut factors = HashMap::new();
    for instruction in rewriter.instructions() {
        // A block may stand before those that it depends on, so operands are settled first.
        let mut pending = vec![instruction];
        while let Some(&step) = pending.last() {
            let terms = terms(step);
            let operands =
                terms.iter().filter_map(|(index, _)| step.operand(*index).as_instruction());
            let unsettled: Vec<_> = operands.filter(|it| !factors.contains_key(it)).collect();
            if !unsettled.is_empty() && !factors.contains_key(&step) {
                pending.extend(unsettled);
                continue;
            }
            pending.pop();
            if !factors.contains_key(&step) {
                let factor = settle(&mut rewriter, step, &terms, &factors);
                factors.insert(step, factor);
            }
        }
    }
    Ok(())
}

/// Returns a bound on the factor of any variable in `step`, having restarted its operands' chains
/// if that would be too large.
fn settle<'m>(
    rewriter: &mut Rewriter<'m>,
    step: Instruction<'m>,
    terms: &[(u32, u64)],
    factors: &HashMap<Instruction<'m>, u64>,
) -> u64 {
    let own = |index: u32| step.operand(index).as_instruction().map_or(1, |it| factors[&it]);
    let factor = terms
        .iter()
        .fold(0u64, |sum, &(index, scale)| sum.saturating_add(own(index).saturating_mul(scale)));
    if factor <= LARGEST_FACTOR {
        return factor.max(1);
    }
    for &(index, _) in terms {
        if own(index) > 1 {
            rewriter.hide_from_assembler(step, index);
        }
    }
    terms.iter().map(|(_, scale)| scale).sum()
}

/// Each operand that the assembler follows from this instruction, with the size of its factor.
fn terms(step: Instruction<'_>) -> Vec<(u32, u64)> {
    // LLVM packs small arrays into integers such as `i48`, which also lie in 64-bit registers.
    let width = |it: Value<'_>| it.ty().bits().filter(|bits| (33..=64).contains(bits));
    let Some(bits) = width(step.value()) else { return Vec::new() };
    let constant = || step.operand(1).as_integer();
    let magnitude = |it: u64| ((it << (64 - bits)).cast_signed() >> (64 - bits)).unsigned_abs();
    let scaled = |scale: Option<u64>| {
        Vec::from_iter(scale.filter(|it| *it <= u32::MAX.into()).map(|it| (0, it)))
    };
    let mut terms = match step.opcode() {
        // The back end makes a sum of an `or` whose operands share no bit.
        Opcode::Add | Opcode::Sub | Opcode::Or => vec![(0, 1), (1, 1)],
        Opcode::Mul => scaled(constant().map(magnitude)),
        Opcode::Shl => scaled(constant().map(|count| 1 << count.min(63))),
        // The back end drops a mask that it finds to clear nothing.
        Opcode::And if constant().is_some() => vec![(0, 1)],
        Opcode::ZExt | Opcode::SExt | Opcode::Trunc => vec![(0, 1)],
        _ => Vec::new(),
    };
    terms.retain(|&(index, _)| {
        width(step.operand(index)).is_some() && step.operand(index).as_integer().is_none()
    });
    terms
}
