//! Turns each call of `hint::unroll` into metadata on the loop around it, and notes those in
//! closures that have none.

use std::collections::HashMap;

use cukiln_formats::cliff::Loss;

use crate::analysis::cfg::Cfg;
use crate::analysis::dominators::Dominators;
use crate::analysis::loops::Loops;
use crate::analysis::references::References;
use crate::error::Error;
use crate::llvm::Instruction;
use crate::lower::code::Code;
use crate::symbol::{UNROLL, path_of};

pub(in crate::lower) const UNROLL_COUNT: &str = "llvm.loop.unroll.count";
/// A loop's index in `Code::unroll_hints`. LLVM drops its own properties once it has unrolled a loop by
/// any count, but keeps this one.
pub(in crate::lower) const HINT_NUMBER: &str = "cukiln.unroll_hint";

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let (mut analysed, mut strays) = (HashMap::new(), Vec::new());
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
        // In a named function, it may be the hint of a loop whose body always leaves it.
        if innermost.is_none() && count != 1 && is_closure(&function.name()) {
            strays.push((function, call.place()));
        }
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
    if strays.is_empty() {
        return Ok(());
    }
    let (references, mut found) = (References::of(&code.module), Vec::new());
    for (kernel, entry) in code.entries() {
        let reach = references.reach(entry.global());
        let reached = strays.iter().filter(|(closure, _)| reach.contains(closure.global()));
        found.extend(reached.map(|(_, place)| (kernel, place.clone())));
    }
    found
        .into_iter()
        .for_each(|(kernel, place)| code.note_cliff(kernel, Loss::HintInClosure, place));
    Ok(())
}

fn is_closure(name: &str) -> bool {
    path_of(name).ends_with("::{closure}")
}
