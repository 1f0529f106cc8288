//! Divides once, ahead of its loop, for a wide `%` or `/` whose divisor stays the same, as in `a * b % m`.
//!
//! A GPU has no divider. It takes some seventy instructions for 64 bits, and a step for each bit of 128.
//! A product with the reciprocal takes about fifteen for 64.

use std::collections::HashMap;

use crate::analysis::cycles::Cycle;
use crate::analysis::grid_loops::strides_by_grid;
use crate::error::Error;
use crate::llvm::{Builder, Instruction, Opcode, Value};
use crate::lower::code::Code;

/// The loop may never get to divide, so the divisor may be 0 or poison.
const RECIPROCAL: &str = "%frozen = freeze INT %a
    %divisor = call INT @llvm.umax.INT(INT %frozen, INT 1)
    %r = udiv INT -1, %divisor";

/// Divides `%a` by `%b`, whose reciprocal is `%c`. That is short of 2^BITS / `%b` by at most 1, so the
/// guess is short of the quotient by at most 1.
const DIVISION: &str = "%dividend = freeze INT %a
    %left = zext INT %dividend to LONG
    %right = zext INT %c to LONG
    %product = mul LONG %left, %right
    %high = lshr LONG %product, BITS
    %guess = trunc LONG %high to INT
    %taken = mul INT %guess, %b
    %rest = sub INT %dividend, %taken
    %is_short = icmp uge INT %rest, %b\n";
const QUOTIENT: &str = "%more = zext i1 %is_short to INT\n%r = add INT %guess, %more";
const REMAINDER: &str = "%less = sub INT %rest, %b\n%r = select i1 %is_short, INT %less, INT %rest";

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let mut rewriter = code.rewriter();
    for function in rewriter.module.definitions() {
        let divisions: Vec<_> = function.instructions().filter(|it| is_slow(*it)).collect();
        if divisions.is_empty() {
            continue;
        }
        let (mut cycles, mut reciprocals) = (Cycle::all(function), HashMap::new());
        cycles.retain(|it| !strides_by_grid(it));
        for division in divisions {
            let (ty, [dividend, divisor]) = (division.ty(), [0, 1].map(|it| division.operand(it)));
            // LLVM freezes the operands of a `/` that also serves a `%`, where they are used.
            let divisor = divisor.as_op(Opcode::Freeze).map_or(divisor, |it| it.operand(0));
            let holds = |it: &&Cycle<'_>| it.blocks.contains(&division.block());
            let outermost = cycles.iter().filter(holds).rfind(|it| it.varying(divisor).is_none());
            let (Some(cycle), Some(bits)) = (outermost, ty.bits()) else { continue };
            let mut compute = |place, operands: &[_], body: &str| {
                let body = body.replace("INT", "iBITS").replace("BITS", &bits.to_string());
                let body = body.replace("LONG", &format!("i{}", 2 * bits));
                rewriter.insert(Builder::before(place), ty, operands, &body).value()
            };
            let reciprocal = *reciprocals
                .entry((cycle.header, divisor))
                .or_insert_with(|| compute(cycle.entry.terminator(), &[divisor], RECIPROCAL));
            let ending = if division.is(Opcode::UDiv) { QUOTIENT } else { REMAINDER };
            let body = [DIVISION, ending].concat();
            division.replace_with(compute(division, &[dividend, divisor, reciprocal], &body));
        }
    }
    Ok(())
}

/// The back end has a short way for 64-bit operands that turn out to fit in 32, as indices do.
fn is_slow(division: Instruction<'_>) -> bool {
    matches!(division.opcode(), Opcode::UDiv | Opcode::URem)
        && division.operand(1).as_constant().is_none()
        && match division.ty().bits() {
            Some(64) => is_mixed(division.operand(0), 3),
            bits => bits == Some(128),
        }
}

/// Whether it is likely to fill its bits, as a product or a hash does.
fn is_mixed(value: Value<'_>, depth: u32) -> bool {
    value.as_instruction().is_some_and(|it| match it.opcode() {
        Opcode::Mul | Opcode::Xor | Opcode::Load => true,
        Opcode::Add | Opcode::Or | Opcode::Shl | Opcode::Phi | Opcode::Freeze => {
            depth > 0 && it.operands().any(|it| is_mixed(it, depth - 1))
        }
        _ => false,
    })
}
