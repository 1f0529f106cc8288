//! Turns each call of `hint::unroll` into metadata on the loop around it.

use std::collections::HashMap;

use crate::analysis::cfg::Cfg;
use crate::analysis::dominators::Dominators;
use crate::analysis::loops::Loops;
use crate::error::Error;
use crate::llvm::Instruction;
use crate::lower::code::Code;
use crate::symbol::{UNROLL, path_of};

pub(in crate::lower) const UNROLL_COUNT: &str = "llvm.loop.unroll.count";
/// A loop's index in `Code::unroll_hints`. LLVM drops its own properties once it has unrolled a loop by
/// any count, but keeps this one.
pub(in crate::lower) const HINT_NUMBER: &str = "cukiln.unroll_hint";

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let mut analysed = HashMap::new();
    for call in code.module.calls_of(UNROLL) {
        let function = call.function();
        let count = call.operand(0).as_integer().ok_or_else(|| {
            Error::BadInput(format!(
                "the count of hint::unroll in `{}` is not a constant",
                path_of(&function.name())
            ))
        })?;
        let (loops, cfg) = analysed.entry(function).or_insert_with(|| {
            let cfg = Cfg::of(function);
            (Loops::of(&cfg, &Dominators::of(&cfg)), cfg)
        });
        let innermost = loops.innermost(cfg.number_of(call.instruction()));
        let latches = innermost.into_iter().flat_map(|found| &found.latches);
        let latches: Vec<_> = latches.map(|latch| cfg.blocks[*latch].terminator()).collect();
        let request = match count {
            0 => ("llvm.loop.unroll.full", None),
            1 => ("llvm.loop.unroll.disable", None),
            _ => (UNROLL_COUNT, Some(count)),
        };
        let number = (HINT_NUMBER, Some(code.unroll_hints.len() as u64));
        Instruction::mark_loop_with_all(&latches, &[request, number]);
        code.unroll_hints.push((count, call.place()));
        call.erase();
    }
    Ok(())
}
