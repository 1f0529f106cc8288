//! Turns a loop that fills memory with one byte into a `memset`, which `long_copies` does by words.
//!
//! Crates write such loops and leave this to LLVM, which does it only for a target with a C library.

use crate::analysis::cfg::Cfg;
use crate::analysis::dominators::Dominators;
use crate::analysis::loops::Loops;
use crate::error::Error;
use crate::llvm::{Function, Instruction, Module, Opcode};
use crate::lower::code::Code;

/// The form in which LLVM's own pipeline brings a loop to `loop-idiom`.
const PREPARE: &str = "correlated-propagation,instcombine<no-verify-fixpoint>,loop(loop-rotate),simplifycfg,\
    gvn,instcombine<no-verify-fixpoint>";

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    code.module.run_on(PREPARE, None, with_byte_loops)?;
    code.module.with_c_library(|module| module.run_on("loop(loop-idiom)", None, with_byte_loops))
}

fn with_byte_loops<'m>(module: &'m Module<'m>) -> Vec<Function<'m>> {
    module.definitions().into_iter().filter(has_byte_loop).collect()
}

/// Whether it has a loop whose only access is a store of a constant byte.
fn has_byte_loop(function: &Function<'_>) -> bool {
    let is_fill = |it: &Instruction<'_>| {
        it.is(Opcode::Store)
            && it.operand(0).ty().bits() == Some(8)
            && it.operand(0).as_constant().is_some()
    };
    if !function.instructions().any(|it| is_fill(&it)) {
        return false;
    }
    let cfg = Cfg::of(*function);
    Loops::of(&cfg, &Dominators::of(&cfg)).0.iter().any(|found| {
        let blocks = cfg.blocks.iter().zip(&found.holds).filter(|(_, holds)| **holds);
        let mut accesses = blocks
            .flat_map(|(block, _)| block.instructions())
            .filter(|it| it.as_access().is_some());
        accesses.next().is_some_and(|it| is_fill(&it)) && accesses.next().is_none()
    })
}
