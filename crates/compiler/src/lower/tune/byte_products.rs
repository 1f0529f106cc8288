//! Makes `sum + weight * byte`, for a byte of a word, one `dp4a`, as in a filter over packed pixels.
//!
//! LLVM takes two instructions to get the byte, and one more to add it.

use cukiln_formats::arch::ComputeCapability;

use crate::error::Error;
use crate::llvm::{Builder, Instruction, Opcode, Value};
use crate::lower::code::Code;

const FROM_CC: ComputeCapability = ComputeCapability::from_number(61);

/// `weight` times the byte of `word` that starts at bit `first`.
struct Product<'m> {
    word: Value<'m>,
    first: u64,
    weight: u64,
}

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    if code.job.arch.cc < FROM_CC {
        return Ok(());
    }
    let mut rewriter = code.rewriter();
    let is_sum = |it: &Instruction<'_>| it.is(Opcode::Add) && it.ty().bits() == Some(32);
    for sum in rewriter.instructions().into_iter().filter(is_sum) {
        let found = [[0, 1], [1, 0]].into_iter().find_map(|order| {
            let [term, rest] = order.map(|it| sum.operand(it));
            let term = term.as_instruction().filter(|it| it.users().len() == 1)?;
            Some((Product::of(term).filter(Product::pays)?, rest))
        });
        // The back end folds a constant into an address.
        let Some((Product { word, first, weight }, rest)) =
            found.filter(|it| it.1.as_constant().is_none())
        else {
            continue;
        };
        let weights = rewriter.module.integer(sum.ty(), weight << first).value();
        let body = "%r = call i32 @llvm.nvvm.idp4a.u.u(i32 %a, i32 %b, i32 %c)";
        let call = rewriter.insert(Builder::before(sum), sum.ty(), &[word, weights, rest], body);
        sum.replace_with(call.value());
    }
    Ok(())
}

/// The first operand and the constant of such an instruction.
fn with_constant(value: Value<'_>, opcode: Opcode) -> Option<(Value<'_>, u64)> {
    let instruction = value.as_op(opcode)?;
    Some((instruction.operand(0), instruction.operand(1).as_integer()?))
}

impl<'m> Product<'m> {
    fn of(term: Instruction<'m>) -> Option<Self> {
        let term = term.value();
        let shifted = with_constant(term, Opcode::Shl).map(|(it, count)| (it, 1 << count.min(8)));
        let (byte, factor) = with_constant(term, Opcode::Mul).or(shifted).unwrap_or((term, 1));
        let byte = Self::of_byte(byte)?;
        Some(Self { weight: byte.weight * factor, ..byte }).filter(|it| it.weight < 256)
    }

    /// A byte that shifts and a mask have left at any bit.
    fn of_byte(value: Value<'m>) -> Option<Self> {
        if let Some((word, 24)) = with_constant(value, Opcode::LShr) {
            return Some(Self { word, first: 24, weight: 1 });
        }
        let (moved, mask) = with_constant(value, Opcode::And)?;
        let lowest = u64::from(mask.trailing_zeros());
        let (word, first) = match [Opcode::LShr, Opcode::Shl].map(|it| with_constant(moved, it)) {
            [Some((word, count)), _] => (word, lowest + count),
            [_, Some((word, count))] => (word, lowest.checked_sub(count)?),
            _ => (moved, lowest),
        };
        let is_byte = lowest < 8 && mask == 255 << lowest && [0, 8, 16, 24].contains(&first);
        is_byte.then(|| Self { word, first, weight: 1 << lowest })
    }

    /// The top byte alone is added in one instruction already.
    fn pays(&self) -> bool {
        self.weight > 1 || self.first != 24
    }
}
