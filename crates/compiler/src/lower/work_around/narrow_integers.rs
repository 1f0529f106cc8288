//! `neg.s16` and `abs.s16` of the least value leave a result that is taken to be sign-extended and
//! is not. `min` and `max` in 16 bits give a wrong answer to a `setp.eq` of their result.
//!
//! So each operation of up to 16 bits from which the back end can make one of those runs in 32 bits,
//! as the hardware would run it anyway. The back end also makes `min` and `max` out of an `icmp` and
//! the instructions that use it, so the result of each narrow `icmp` is hidden from it.

use super::absolute_values::absolute;
use crate::analysis::intrinsics::llvm_name;
use crate::error::Error;
use crate::llvm::{Instruction, Opcode};
use crate::lower::code::Code;
use crate::lower::rewriter::opaque;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let mut rewriter = code.rewriter();
    for instruction in rewriter.instructions() {
        let Some(bits @ 2..=16) = instruction.operands().next().and_then(|it| it.ty().bits())
        else {
            continue;
        };
        if instruction.is(Opcode::ICmp) {
            rewriter.hide(instruction);
        }
        let Some(operation) = Operation::of(instruction, bits) else { continue };
        let extend = if operation.is_signed { "sext" } else { "zext" };
        let operand = |(name, wide): (char, &str)| {
            let hidden = opaque(wide, 32, &format!("%{name}.wide"));
            format!("%{name}.wide = {extend} i{bits} %{name} to i32\n{hidden}")
        };
        let operands: String =
            ('a'..).zip(["%x", "%y"]).take(operation.operands).map(operand).collect();
        let result = if instruction.ty().bits().is_some() {
            // The flag saves the next operation of a chain from extending it again.
            let fits = if operation.is_signed { "nsw" } else { "nuw" };
            format!("%r = trunc {} i32 %hidden to i{bits}", if operation.wraps { "" } else { fits })
        } else {
            let pair = instruction.ty();
            format!(
                "%low = trunc i32 %hidden to i{bits}
                 %back = {extend} i{bits} %low to i32
                 %overflows = icmp ne i32 %back, %hidden
                 %first = insertvalue {pair} poison, i{bits} %low, 0
                 %r = insertvalue {pair} %first, i1 %overflows, 1"
            )
        };
        let body =
            format!("{operands}{}\n{}{result}", operation.steps, opaque("%hidden", 32, "%z"));
        rewriter.replace(instruction, operation.operands, &body);
    }
    Ok(())
}

struct Operation {
    operands: usize,
    is_signed: bool,
    /// Whether `%z` may be past the range of the narrow type.
    wraps: bool,
    /// They compute `%z` from `%x` and `%y`, all in 32 bits.
    steps: String,
}

impl Operation {
    fn of(instruction: Instruction<'_>, bits: u32) -> Option<Self> {
        let binary = |is_signed, wraps, steps| Some(Self { operands: 2, is_signed, wraps, steps });
        let plain =
            |is_signed, name: &str| binary(is_signed, true, format!("%z = {name} i32 %x, %y"));
        let is_negative = |factor: u64| factor >> (bits - 1) == 1;
        match instruction.opcode() {
            Opcode::Sub => return plain(false, "sub"),
            Opcode::SDiv => return plain(true, "sdiv"),
            Opcode::Mul if instruction.operand(1).as_integer().is_some_and(is_negative) => {
                return plain(false, "mul");
            }
            _ => {}
        }
        let name = llvm_name(instruction)?;
        let is_signed = name.starts_with('s');
        let (least, most): (i32, i32) = if is_signed {
            (-1 << (bits - 1), (1 << (bits - 1)) - 1)
        } else {
            (0, (1 << bits) - 1)
        };
        match &*name {
            "abs" => Some(Self {
                operands: 1,
                is_signed: true,
                wraps: true,
                steps: absolute("%z", 32, "%x"),
            }),
            "smin" | "smax" | "umin" | "umax" => {
                binary(is_signed, false, format!("%z = call i32 @llvm.{name}.i32(i32 %x, i32 %y)"))
            }
            "sadd.sat" | "ssub.sat" | "uadd.sat" | "usub.sat" => binary(
                is_signed,
                false,
                format!(
                    "%exact = {} i32 %x, %y
                     %raised = call i32 @llvm.smax.i32(i32 %exact, i32 {least})
                     %z = call i32 @llvm.smin.i32(i32 %raised, i32 {most})",
                    &name[1..4]
                ),
            ),
            "ssub.with.overflow" | "usub.with.overflow" | "smul.with.overflow"
            | "umul.with.overflow" => plain(is_signed, &name[1..4]),
            _ => None,
        }
    }
}
