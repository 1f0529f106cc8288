//! Tells which x86 code is a fast path that no probe of the CPU will choose.
//!
//! Most such paths fold away with their probe. But a crate may keep the answer in a field, and test that
//! in a function that the optimiser cannot follow it to. So x86 code is forgiven where each way to it has
//! a branch on a flag or an enum, in a dependency that probes the CPU. It becomes a trap, so a wrong guess gives no wrong result.

use std::collections::HashSet;

use super::refusal::Cause;
use crate::analysis::cfg::{Cfg, flood};
use crate::analysis::dominators::Dominators;
use crate::analysis::loops::Loops;
use crate::llvm::{Block, Function, Opcode, Predicate};
use crate::symbol::PROBES_ATTRIBUTE;

/// How the names of functions in assembly say which extension of x86 they need.
const EXTENSIONS: [&str; 7] = ["sse", "ssse", "avx", "bmi", "adx", "aesni", "pclmul"];

/// Whether a fast path could be the reason for it.
pub(super) fn is_x86(cause: &Cause) -> bool {
    match cause {
        Cause::X86Intrinsic(_) | Cause::Assembly => true,
        Cause::Undefined(name) => {
            !name.contains("::")
                && name.split('_').any(|word| EXTENSIONS.iter().any(|it| word.starts_with(it)))
        }
        _ => false,
    }
}

/// The blocks of a function that a probe's answer may keep from running.
pub(super) fn optional_blocks(function: Function<'_>) -> HashSet<Block<'_>> {
    if function.string_attribute(PROBES_ATTRIBUTE).is_none() {
        return HashSet::new();
    }
    let cfg = Cfg::of(function);
    let (returns, loops) = (Dominators::post(&cfg), Loops::of(&cfg, &Dominators::of(&cfg)));
    let mut optional = HashSet::new();
    for (number, block) in cfg.blocks.iter().enumerate() {
        let arms: Vec<_> =
            cfg.successors[number].iter().copied().filter(|it| returns.reaches(*it)).collect();
        let leaves_loop =
            loops.innermost(number).is_some_and(|it| !arms.iter().all(|arm| it.holds[*arm]));
        // An answer is a flag or an enum, which no code tests for order.
        let test = block.terminator().operands().next().and_then(|it| it.as_instruction());
        let tests_order = test.is_some_and(|it| {
            it.is(Opcode::FCmp)
                || it.predicate().is_some_and(|it| !matches!(it, Predicate::Eq | Predicate::Ne))
        });
        if arms.len() > 1 && !leaves_loop && !tests_order {
            let inside = flood(&cfg.successors, arms, returns.immediate(number));
            optional.extend(cfg.blocks.iter().zip(inside).filter(|(_, is)| *is).map(|(it, _)| *it));
        }
    }
    optional
}
