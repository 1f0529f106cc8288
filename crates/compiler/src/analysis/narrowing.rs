//! Which 64-bit instructions would give the same result in 32 bits.

use super::interval::Interval;
use super::intervals::Intervals;
use super::intrinsics::operation_name;
use crate::llvm::{Instruction, Opcode, Value};

/// How a 64-bit integer follows from its low word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extension {
    Zero,
    Sign,
}

impl Extension {
    /// One that serves for all of these.
    pub(crate) fn of(intervals: &[Interval]) -> Option<Self> {
        [Self::Zero, Self::Sign].into_iter().find(|it| it.serves(intervals))
    }

    pub(crate) fn serves(self, intervals: &[Interval]) -> bool {
        let words = if self == Self::Zero { Interval::U32 } else { Interval::I32 };
        intervals.iter().all(|it| it.is_within(words))
    }
}

/// The extension of its result if an instruction can work on its operands' low words. For a comparison or
/// a conversion to a float, that of its operands.
pub(crate) fn of<'m>(instruction: Instruction<'m>, intervals: &Intervals<'m>) -> Option<Extension> {
    let is_wide = |it: Value<'m>| it.ty().bits() == Some(64);
    let operands =
        |count| (0..count).map(|it| intervals.of_operand(instruction, it)).collect::<Vec<_>>();
    let only =
        |extension: Extension, count| extension.serves(&operands(count)).then_some(extension);
    match instruction.opcode() {
        Opcode::ICmp if is_wide(instruction.operand(0)) => Extension::of(&operands(2)),
        Opcode::UiToFp if is_wide(instruction.operand(0)) => only(Extension::Zero, 1),
        Opcode::SiToFp if is_wide(instruction.operand(0)) => only(Extension::Sign, 1),
        _ if !is_wide(instruction.value()) => None,
        Opcode::Phi | Opcode::Select | Opcode::Freeze => {
            Extension::of(&[intervals.of_result(instruction)])
        }
        _ => {
            let name = operation_name(instruction)?;
            let result = Extension::of(&[intervals.of_result(instruction)])?;
            let operands = operands(2);
            let is_count = operands[1].is_within(Interval::up_to(31));
            let is_exact = match name {
                "add" | "sub" | "mul" | "and" | "or" | "xor" => true,
                "shl" => is_count,
                "lshr" => is_count && Extension::Zero.serves(&operands),
                "ashr" => is_count && Extension::Sign.serves(&operands),
                "smin" | "smax" => Extension::Sign.serves(&operands),
                // Sign extension keeps the unsigned order too.
                "umin" | "umax" => Extension::of(&operands).is_some(),
                "sadd.sat" | "ssub.sat" => false,
                _ => Extension::Zero.serves(&operands),
            };
            is_exact.then_some(result)
        }
    }
}
