//! Makes `as` from a float to an integer one `cvt`, which saturates as Rust does.
//!
//! The back end adds three comparisons and three selects to it. Only NaN may need one: PTX gives 0 for
//! it, unless either type has 64 bits.

use crate::error::Error;
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let mut rewriter = code.rewriter();
    for (sign, from, to) in kinds() {
        let name = format!("llvm.fpto{sign}i.sat.i{to}.f{from}");
        for call in rewriter.module.calls_of(&name) {
            rewriter.replace(call.instruction(), 1, &body(sign, from, to));
        }
    }
    Ok(())
}

fn kinds() -> impl Iterator<Item = (char, u32, u32)> {
    let widths = [32, 64].into_iter().flat_map(|from| [8, 16, 32, 64].map(|to| (from, to)));
    widths.flat_map(|(from, to)| ['s', 'u'].map(|sign| (sign, from, to)))
}

fn body(sign: char, from: u32, to: u32) -> String {
    let bits = to.max(32);
    let (float, source) = if from == 32 { ("float", 'f') } else { ("double", 'd') };
    let target = [if sign == 'u' { "u" } else { "" }, if bits == 32 { "i" } else { "ll" }].concat();
    let is_nan = if from.max(to) == 64 { "uno" } else { "false" };
    let narrowed = match (to, sign) {
        (32.., _) => format!("%r = or i{to} %number, 0"),
        (_, 'u') => format!(
            "%least = call i32 @llvm.umin.i32(i32 %number, i32 {})
             %r = trunc i32 %least to i{to}",
            (1 << to) - 1
        ),
        _ => format!(
            "%least = call i32 @llvm.smin.i32(i32 %number, i32 {})
             %most = call i32 @llvm.smax.i32(i32 %least, i32 {})
             %r = trunc i32 %most to i{to}",
            (1 << (to - 1)) - 1,
            -(1 << (to - 1))
        ),
    };
    format!(
        "%cut = call i{bits} @llvm.nvvm.{source}2{target}.rz({float} %a)
         %is_nan = fcmp {is_nan} {float} %a, %a
         %number = select i1 %is_nan, i{bits} 0, i{bits} %cut
         {narrowed}"
    )
}
