//! Keeps a loop that has several back edges from being split into a nest.
//!
//! `LoopSimplify` makes an inner loop of the edges that leave some variable unchanged, as a `continue`
//! does. A warp's lanes then wait at that loop's end for the slowest, where they would have gone round
//! together; and neither loop has a trip count, so neither unrolls. It does not split a loop that holds
//! a convergent call, but joins its edges in one latch. An `llvm.sideeffect`, which becomes no
//! instruction, then stops `SimplifyCFG` from taking that latch out again.

use crate::analysis::cfg::Cfg;
use crate::analysis::dominators::Dominators;
use crate::analysis::loops::Loops;
use crate::error::Error;
use crate::llvm::{Builder, Function, Module};
use crate::lower::code::Code;

const GUARD: &str = "cukiln.whole_loop";

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    code.module.definitions().into_iter().for_each(guard_loops);
    if code.module.function(GUARD).is_none() {
        return Ok(());
    }
    code.module.run_on("loop-simplify", None, guarded)?;
    guarded(&code.module).into_iter().for_each(keep_latches);
    code.module.calls_of(GUARD).into_iter().for_each(|call| call.erase());
    Ok(())
}

fn procedure<'m>(module: &'m Module<'m>, name: &str) -> Function<'m> {
    module.declare(name, module.context().procedure_type(&[]))
}

/// Puts a convergent call in the header of each loop with several back edges.
fn guard_loops(function: Function<'_>) {
    let cfg = Cfg::of(function);
    for found in Loops::of(&cfg, &Dominators::of(&cfg)).0.iter().filter(|it| it.latches.len() > 1) {
        let guard = procedure(function.module(), GUARD);
        guard.add_attribute("convergent");
        Builder::before(cfg.blocks[found.header].terminator()).call(guard, &[]);
    }
}

fn guarded<'m>(module: &'m Module<'m>) -> Vec<Function<'m>> {
    let callers: Vec<_> = module.calls_of(GUARD).into_iter().map(|call| call.function()).collect();
    module.definitions().into_iter().filter(|it| callers.contains(it)).collect()
}

fn keep_latches(function: Function<'_>) {
    let (cfg, module) = (Cfg::of(function), function.module());
    let headers: Vec<_> =
        module.calls_of(GUARD).into_iter().map(|call| call.instruction().block()).collect();
    for found in Loops::of(&cfg, &Dominators::of(&cfg)).0 {
        if let (&[latch], true) = (&found.latches[..], headers.contains(&cfg.blocks[found.header]))
        {
            Builder::before(cfg.blocks[latch].terminator())
                .call(procedure(module, "llvm.sideeffect"), &[]);
        }
    }
}
