//! Leaves out the reports of panics in a kernel that uses `setmaxnreg`, where they only trap.
//!
//! A report is a call, and with one the assembler ignores `setmaxnreg`. Line info would fail the build.

use crate::error::Error;
use crate::llvm::{Call, Callee, Function, Module};
use crate::lower::code::Code;
use crate::symbol::REPORT_PANIC;

/// Removes what only fed the messages.
const PIPELINE: &str = "sroa,instcombine<no-verify-fixpoint>,adce,simplifycfg";

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let calls = moving_registers(&code.module).into_iter().flat_map(Function::calls);
    let reports: Vec<_> = calls.filter(|call| is_report(*call)).collect();
    if reports.is_empty() {
        return Ok(());
    }
    reports.into_iter().for_each(|call| call.erase());
    code.module.run_on(PIPELINE, Some(&code.machine), moving_registers)?;
    code.run_llvm("globaldce")
}

fn is_report(call: Call<'_>) -> bool {
    call.called_function().is_some_and(|callee| callee.name().starts_with(REPORT_PANIC))
}

fn moving_registers<'m>(module: &'m Module<'m>) -> Vec<Function<'m>> {
    let moves =
        |call: Call<'_>| matches!(call.callee(), Callee::Asm(text) if text.contains("setmaxnreg"));
    module.definitions().into_iter().filter(|function| function.calls().any(moves)).collect()
}
