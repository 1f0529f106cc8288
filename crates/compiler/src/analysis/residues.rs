//! What is known of the low four bits of a function's integers and addresses.

use std::collections::HashMap;

use super::cfg::Cfg;
use super::dominators::Dominators;
use crate::llvm::{Function, Instruction, Kind, Opcode, Value};

const LARGEST: u64 = 16;

/// A value leaves `rest` when divided by `modulus`, which is a power of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Residue {
    pub(crate) modulus: u64,
    pub(crate) rest: u64,
}

/// The greatest modulus that divides all of these.
fn common<const N: usize>(numbers: [u64; N]) -> u64 {
    1 << numbers.into_iter().fold(LARGEST, |any, it| any | it).trailing_zeros()
}

impl Residue {
    const UNKNOWN: Self = Self::new(1, 0);

    const fn new(modulus: u64, number: u64) -> Self {
        Self { modulus, rest: number % modulus }
    }

    pub(crate) fn of(constant: u64) -> Self {
        Self::new(LARGEST, constant)
    }

    pub(crate) fn alignment(self) -> u64 {
        common([self.modulus, self.rest])
    }

    fn either(self, other: Self) -> Self {
        Self::new(common([self.modulus, other.modulus, self.rest ^ other.rest]), self.rest)
    }

    fn plus(self, other: Self) -> Self {
        Self::new(self.modulus.min(other.modulus), self.rest + other.rest)
    }

    fn times(self, other: Self) -> Self {
        let (a, b) = (self, other);
        let modulus = common([a.rest * b.modulus, b.rest * a.modulus, a.modulus * b.modulus]);
        Self::new(modulus, a.rest * b.rest)
    }

    fn and(self, other: Self) -> Self {
        let known = self.modulus.min(other.modulus);
        Self::new(known.max(self.alignment()).max(other.alignment()), self.rest & other.rest)
    }
}

pub(crate) struct Residues<'m>(HashMap<Value<'m>, Residue>);

impl<'m> Residues<'m> {
    pub(crate) fn supposing(function: Function<'m>, known: HashMap<Value<'m>, Residue>) -> Self {
        let cfg = Cfg::of(function);
        let blocks = Dominators::of(&cfg).order().into_iter();
        let code: Vec<_> = blocks.flat_map(|block| cfg.blocks[block].instructions()).collect();
        let (mut residues, mut has_changed) = (Self(known), true);
        // A modulus only falls, so this ends.
        while std::mem::take(&mut has_changed) {
            for instruction in &code {
                let (old, new) =
                    (residues.0.get(&instruction.value()), residues.compute(*instruction));
                let new = old.map_or(new, |old| old.either(new));
                has_changed |= residues.0.insert(instruction.value(), new) != Some(new);
            }
        }
        residues
    }

    pub(crate) fn of(&self, value: Value<'m>) -> Residue {
        match value.kind() {
            Kind::Null => Residue::of(0),
            Kind::Int => value.as_integer().map_or(Residue::UNKNOWN, Residue::of),
            _ => self.0.get(&value).copied().unwrap_or(Residue::UNKNOWN),
        }
    }

    fn compute(&self, instruction: Instruction<'m>) -> Residue {
        // A narrower integer has fewer low bits.
        let is_wide =
            |it: Value<'m>| it.ty().bits() >= Some(8) || it.ty().address_space().is_some();
        let operand = |index| self.of(instruction.operand(index));
        if !is_wide(instruction.value()) {
            return Residue::UNKNOWN;
        }
        match instruction.opcode() {
            Opcode::Add => operand(0).plus(operand(1)),
            Opcode::Or if instruction.is_disjoint() => operand(0).plus(operand(1)),
            Opcode::Sub => operand(0).plus(operand(1).times(Residue::of(u64::MAX))),
            Opcode::Mul => operand(0).times(operand(1)),
            Opcode::And => operand(0).and(operand(1)),
            Opcode::Shl => instruction
                .operand(1)
                .as_integer()
                .map_or(Residue::UNKNOWN, |count| operand(0).times(Residue::of(1 << count.min(4)))),
            Opcode::ZExt | Opcode::SExt | Opcode::Trunc if is_wide(instruction.operand(0)) => {
                operand(0)
            }
            Opcode::Select => operand(1).either(operand(2)),
            // What comes round a loop has no residue in the first round, and is met in the next.
            Opcode::Phi => instruction
                .operands()
                .filter(|it| it.as_instruction().is_none() || self.0.contains_key(it))
                .map(|it| self.of(it))
                .reduce(Residue::either)
                .unwrap_or(Residue::UNKNOWN),
            _ => instruction.as_element().map_or(Residue::UNKNOWN, |(base, index, size)| {
                self.of(base).plus(self.of(index).times(Residue::of(size)))
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_result_has_its_residue() {
        let known = || (0..32).flat_map(|it| [1, 2, 4, 8, 16].map(|by| (it, Residue::new(by, it))));
        for (a, left) in known() {
            for (b, right) in known() {
                let results = [
                    (a + b, left.plus(right)),
                    (a * b, left.times(right)),
                    (a & b, left.and(right)),
                    (a, left.either(right)),
                    (b, left.either(right)),
                ];
                for (result, residue) in results {
                    assert_eq!(result % residue.modulus, residue.rest, "{left:?}, {right:?}");
                    assert_eq!(result % residue.alignment(), 0);
                }
            }
        }
    }

    #[test]
    fn a_row_of_eight_floats_is_aligned() {
        let row = Residue::UNKNOWN.times(Residue::of(32));
        assert_eq!((row.alignment(), row.plus(Residue::of(8)).alignment()), (16, 8));
    }
}
