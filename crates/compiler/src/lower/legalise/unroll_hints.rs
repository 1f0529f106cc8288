//! Turns each call of `hint::unroll` into metadata on the loop around it.

use std::collections::HashMap;

use crate::analysis::cfg::Cfg;
use crate::analysis::dominators::Dominators;
use crate::analysis::loops::Loops;
use crate::error::Error;
use crate::llvm::Instruction;
use crate::lower::code::Code;
use crate::symbol::{UNROLL, path_of};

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
        match count {
            0 => Instruction::mark_loop(&latches, "llvm.loop.unroll.full", None),
            1 => Instruction::mark_loop(&latches, "llvm.loop.unroll.disable", None),
            _ => Instruction::mark_loop(&latches, "llvm.loop.unroll.count", Some(count)),
        }
        call.erase();
    }
    Ok(())
}
