//! Inlines, and threads jumps, with no target.
//!
//! LLVM turns jump threading off for GPUs, but it is what makes the `Option` of every `for` loop go
//! away. It never copies a `convergent` call, such as a barrier.

use crate::error::Error;
use crate::lower::code::Code;

pub(super) const PIPELINE: &str = "always-inline,cgscc(inline,function(sroa,early-cse,jump-threading,simplifycfg,\
    instcombine<no-verify-fixpoint>,jump-threading,simplifycfg)),globaldce";

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    // LLVM's passes assume valid IR, and may crash on any other.
    code.module.verify()?;
    code.module.run(PIPELINE, None)?;
    code.suspects.acquit_unused(&code.module);
    Ok(())
}
