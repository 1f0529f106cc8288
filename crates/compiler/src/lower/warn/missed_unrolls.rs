//! Finds the loops that were not unrolled as `hint::unroll` asks.

use cukiln_formats::cliff::Loss;

use crate::analysis::cfg::Cfg;
use crate::analysis::dominators::Dominators;
use crate::analysis::loops::Loops;
use crate::error::Error;
use crate::llvm::{Function, Instruction};
use crate::lower::code::Code;
use crate::lower::legalise::unroll_hints::{HINT_NUMBER, UNROLL_COUNT};

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let hints = std::mem::take(&mut code.unroll_hints);
    if hints.is_empty() {
        return Ok(());
    }
    code.note_cliffs(|function| {
        let missed = latches(function).into_iter().filter_map(|latch| {
            let (count, place) = &hints[latch.loop_property(HINT_NUMBER)? as usize];
            // A loop that is unrolled fully is gone. One that is unrolled by a count loses that count.
            let is_missed = *count == 0 || latch.loop_property(UNROLL_COUNT).is_some();
            let place = place.clone().or_else(|| latch.place());
            is_missed.then_some((Loss::MissedUnroll { count: *count }, place))
        });
        missed.collect()
    });
    Ok(())
}

/// The branches that close its loops. Others may keep the metadata of a loop that is gone.
fn latches(function: Function<'_>) -> Vec<Instruction<'_>> {
    let cfg = Cfg::of(function);
    let loops = Loops::of(&cfg, &Dominators::of(&cfg)).0;
    loops.iter().flat_map(|it| &it.latches).map(|latch| cfg.blocks[*latch].terminator()).collect()
}
