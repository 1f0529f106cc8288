//! In a debug build, shields the chosen crates' functions from the optimiser.
//!
//! Rust functions are not inlined into them either, so that each has a frame to step into or over.

use crate::debugging::is_debugged;
use crate::error::Error;
use crate::llvm::{Function, SourcePlace};
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    if !code.job.is_debug {
        return Ok(());
    }
    for function in code.module.definitions().into_iter().filter(|it| is_debugged(*it)) {
        shield(function);
        // rustc repeats a function's `#[inline(always)]` on each call of it.
        function.call_sites().into_iter().for_each(|call| call.remove_attribute("alwaysinline"));
        // An intrinsic's lowering has no source.
        let has_source = |callee: Function<'_>| SourcePlace::of(callee).is_some();
        for call in function.calls().filter(|call| call.called_function().is_some_and(has_source)) {
            call.remove_attribute("alwaysinline");
            call.add_attribute("noinline");
        }
    }
    Ok(())
}

pub(super) fn shield(function: Function<'_>) {
    ["alwaysinline", "minsize", "optsize"].into_iter().for_each(|it| function.remove_attribute(it));
    ["noinline", "optnone"].into_iter().for_each(|it| function.add_attribute(it));
}
