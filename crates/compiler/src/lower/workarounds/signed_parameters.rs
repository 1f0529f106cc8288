//! `ld.param.s8` into a 16-bit register loses the sign, where the parameter or result is a device
//! function's.
//!
//! The back end makes that load of any byte of an integer that is then sign-extended, and of a
//! `signext` parameter. So each integer that crosses a call is hidden from it, and is loaded whole.

use super::Rewriter;
use crate::llvm::{Kind, Opcode, Value};

pub(super) fn hide(rewriter: &mut Rewriter<'_>) {
    for function in rewriter.module.functions().into_iter().filter(|it| !it.is_declaration()) {
        // Only entries are exported, and their parameters are constant memory.
        let parameters: Vec<_> =
            function.parameters().filter(|_| !function.is_exported()).collect();
        (0..parameters.len() as u32)
            .for_each(|at| function.remove_parameter_attribute(at, "signext"));
        let results = function.instructions().filter(|instruction| is_real_call(*instruction));
        let mut pending: Vec<_> = parameters.into_iter().chain(results).collect();
        while let Some(value) = pending.pop() {
            let users = value.users();
            match value.ty().bits() {
                Some(8..) if !users.is_empty() => rewriter.hide(function, value),
                _ => {
                    pending.extend(users.into_iter().filter(|user| user.is(Opcode::EXTRACT_VALUE)))
                }
            }
        }
    }
}

fn is_real_call(instruction: Value) -> bool {
    instruction.callee().is_some_and(|callee| match callee.kind() {
        Kind::FUNCTION => {
            !["llvm.", "cukiln.workaround."].iter().any(|it| callee.name().starts_with(it))
        }
        _ => callee.as_assembly().is_none(),
    })
}
