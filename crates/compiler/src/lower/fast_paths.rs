//! Tells which x86 code is a fast path that no probe of the CPU will choose.
//!
//! Most such paths fold away with their probe. But a crate may keep the answer in a field, and test that
//! in a function that the optimiser cannot follow it to. So x86 code is forgiven where each way to it has
//! a branch in a dependency that probes the CPU. It becomes a trap, so a wrong guess gives no wrong result.

use std::collections::HashSet;

use super::refusal::Cause;
use crate::analysis::cfg::Cfg;
use crate::analysis::dominators::Dominators;
use crate::llvm::{Block, Function};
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
    let (returns, mut optional) =
        (Dominators::post(&cfg), HashSet::from_iter(cfg.blocks.iter().copied()));
    for certain in std::iter::successors(Some(0), |block| returns.immediate(*block)) {
        cfg.blocks.get(certain).inspect(|block| _ = optional.remove(*block));
    }
    optional
}
