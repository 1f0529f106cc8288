//! Sets the attributes that LLVM's optimiser needs for device code.
//!
//! Any call may reach a barrier, so each is `convergent` until LLVM has proved that it does not.
//! Otherwise a pass could copy it into both arms of a branch.

use cukiln_catalog::{Convergence, find_operation};

use crate::error::Error;
use crate::llvm::Callee;
use crate::lower::code::Code;
use crate::symbol::BODY_PREFIX;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    // The lowerings were linked as exported functions, and some are not used.
    code.internalise();
    code.module.run("globaldce", None)?;
    code.export_variables();

    for function in code.module.functions().into_iter().filter(|it| !it.is_llvm_intrinsic()) {
        function.add_attribute("convergent");
        function.add_attribute("nounwind");
        // Inlined, a function that only panics shrinks to a trap. A call would keep its arguments alive.
        let is_panic = function.has_attribute("noreturn") && !function.is_declaration();
        if is_panic || function.name().starts_with(BODY_PREFIX) {
            function.remove_attribute("noinline");
            function.add_attribute("alwaysinline");
        }
    }
    // LLVM declares its own intrinsics, but LLVM 21 forgets that `ldmatrix` is convergent.
    for function in code.module.declarations() {
        let entry = find_operation(&function.name());
        if entry.is_some_and(|it| it.effects.convergence != Convergence::Independent) {
            function.add_attribute("convergent");
        }
    }
    for call in code.module.calls() {
        match call.callee() {
            // rustc repeats a function's `#[inline(never)]` on each call of it. That would keep an
            // intrinsic's lowering from being inlined.
            Callee::Function(_) => call.remove_attribute("noinline"),
            Callee::Pointer => call.add_attribute("convergent"),
            Callee::Asm(_) => {}
        }
    }
    Ok(())
}
