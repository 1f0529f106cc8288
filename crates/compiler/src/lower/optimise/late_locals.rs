//! Takes into registers the locals whose indices became constant at the very end of LLVM's pipeline.
//!
//! An iterator that owns an array is one. The back end would do it too, but only after `widen_copies`
//! has cut each copy into such a local down to the local's own alignment.

use crate::error::Error;
use crate::llvm::{Function, Module, Opcode};
use crate::lower::code::Code;

const PIPELINE: &str = "early-cse,sroa,infer-alignment,instcombine<no-verify-fixpoint>";

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    code.module.run_on(PIPELINE, Some(&code.machine), with_locals)
}

fn with_locals<'m>(module: &'m Module<'m>) -> Vec<Function<'m>> {
    let has_local =
        |function: &Function<'_>| function.instructions().any(|it| it.is(Opcode::Alloca));
    module.definitions().into_iter().filter(has_local).collect()
}
