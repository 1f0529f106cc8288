//! `ld.param.s8` into a 16-bit register loses the sign, where the parameter or result is a device
//! function's.
//!
//! The back end makes that load of any byte of an integer that is then sign-extended, and of a
//! `signext` parameter. So each integer that crosses a call is hidden from it, and is loaded whole.

use crate::error::Error;
use crate::llvm::{Argument, Call, Callee, Instruction, Opcode};
use crate::lower::code::Code;
use crate::lower::rewriter::is_snippet;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let mut rewriter = code.rewriter();
    for function in rewriter.module.definitions() {
        // Only entries are exported, and their parameters are constant memory.
        let parameters: Vec<_> =
            function.parameters().filter(|_| !function.is_exported()).collect();
        parameters.iter().for_each(|parameter| parameter.remove_attribute("signext"));
        let results = function.calls().filter(|call| is_real_call(*call)).map(|call| call.value());
        let mut pending: Vec<_> = parameters.iter().map(|it| it.value()).chain(results).collect();
        while let Some(value) = pending.pop() {
            let (parameter, instruction) = (value.as_argument(), value.as_instruction());
            let users = parameter
                .map(Argument::users)
                .or(instruction.map(Instruction::users))
                .unwrap_or_default();
            if value.ty().bits() >= Some(8) && !users.is_empty() {
                parameter.inspect(|parameter| rewriter.hide_parameter(*parameter));
                instruction.inspect(|instruction| rewriter.hide(*instruction));
            } else {
                pending.extend(
                    users.iter().map(|it| it.value()).filter(|it| it.is(Opcode::ExtractValue)),
                );
            }
        }
    }
    Ok(())
}

/// Whether it will be a `call` in the PTX.
fn is_real_call(call: Call<'_>) -> bool {
    match call.callee() {
        Callee::Function(function) => !function.is_llvm_intrinsic() && !is_snippet(function),
        Callee::Asm(_) => false,
        Callee::Pointer => true,
    }
}
