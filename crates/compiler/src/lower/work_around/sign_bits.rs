//! `neg` and `abs` of a float become additions, which change a NaN's other bits. Rust guarantees
//! that `-x`, `abs` and `copysign` change only the sign.
//!
//! Where the bits can be seen, these run on integers. Where only arithmetic uses the result, they
//! stay as they are, and cost nothing as that instruction's modifiers.

use std::collections::HashSet;

use crate::analysis::intrinsics::llvm_name;
use crate::error::Error;
use crate::llvm::{Instruction, Opcode};
use crate::lower::code::Code;
use crate::lower::rewriter::opaque;

/// The intrinsics that need not keep a NaN's sign or payload.
const ARITHMETIC: [&str; 13] = [
    "fma",
    "fmuladd",
    "sqrt",
    "floor",
    "ceil",
    "trunc",
    "rint",
    "round",
    "roundeven",
    "minnum",
    "maxnum",
    "minimumnum",
    "maximumnum",
];

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let mut rewriter = code.rewriter();
    let instructions = rewriter.instructions();
    let changes =
        instructions.iter().filter_map(|it| Some((*it, sign_change(*it)?, it.ty().float_bits()?)));
    // Decided first, as each replacement would look like a use of the bits.
    let seen: Vec<_> = changes.filter(|(change, ..)| is_seen(*change)).collect();
    for (instruction, change, bits) in seen {
        let (ty, sign) = (instruction.ty(), -1i64 << (bits - 1));
        let as_bits = |name: &str| {
            let hidden = opaque(&format!("{name}.bits"), bits, &format!("{name}.cast"));
            format!("{name}.cast = bitcast {ty} {name} to i{bits}\n{hidden}")
        };
        let magnitude = format!("and i{bits} %a.bits, {}", !sign);
        let (operands, steps) = match change {
            Change::Flip => (1, format!("%bits = xor i{bits} %a.bits, {sign}")),
            Change::Clear => (1, format!("%bits = {magnitude}")),
            Change::Copy => {
                let parts =
                    format!("%magnitude = {magnitude}\n%sign = and i{bits} %b.bits, {sign}");
                (2, format!("{}{parts}\n%bits = or i{bits} %magnitude, %sign", as_bits("%b")))
            }
        };
        let body = format!("{}{steps}\n%r = bitcast i{bits} %bits to {ty}", as_bits("%a"));
        rewriter.replace(instruction, operands, &body);
    }
    Ok(())
}

enum Change {
    Flip,
    Clear,
    Copy,
}

fn sign_change(instruction: Instruction<'_>) -> Option<Change> {
    if instruction.is(Opcode::FNeg) {
        return Some(Change::Flip);
    }
    match &*llvm_name(instruction)? {
        "fabs" => Some(Change::Clear),
        "copysign" => Some(Change::Copy),
        _ => None,
    }
}

/// Whether anything but arithmetic may get a value's bits.
pub(super) fn is_seen(value: Instruction<'_>) -> bool {
    let (mut pending, mut visited) = (vec![value], HashSet::new());
    while let Some(value) = pending.pop() {
        for user in value.users() {
            let passes_on = match sign_change(user) {
                // The sign that `copysign` takes from a NaN shows in a number.
                Some(Change::Copy) => user.operand(1) != value.value(),
                Some(_) => true,
                None => matches!(user.opcode(), Opcode::Phi | Opcode::Select | Opcode::Freeze),
            };
            if passes_on {
                pending.extend(visited.insert(user).then_some(user));
            } else if !is_arithmetic(user) {
                return true;
            }
        }
    }
    false
}

pub(super) fn is_arithmetic(instruction: Instruction<'_>) -> bool {
    let is_listed = |name: String| ARITHMETIC.contains(&&*name) || name.starts_with("fpto");
    // These round towards zero, as a cast does, and none shows its operand's bits.
    let callee = instruction.as_call().and_then(|call| call.called_function()).map(|it| it.name());
    let truncates = callee.is_some_and(|it| it.starts_with("llvm.nvvm.") && it.ends_with(".rz"));
    instruction.opcode().is_float_arithmetic()
        || truncates
        || llvm_name(instruction).is_some_and(is_listed)
}
