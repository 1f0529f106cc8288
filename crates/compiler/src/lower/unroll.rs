//! Turns each call of `hint::unroll` into metadata on the loop around it.

use crate::Error;
use crate::cfg::Cfg;
use crate::llvm::{Module, Value};
use crate::symbol::{UNROLL, path_of};

pub(super) fn apply(module: &Module<'_>) -> Result<(), Error> {
    for call in module.function(UNROLL).map(Value::calls).unwrap_or_default() {
        let function = call.block().function();
        let count = call.operand(0).as_integer().ok_or_else(|| {
            Error::BadInput(format!(
                "the count of hint::unroll in `{}` is not a constant",
                path_of(&function.name())
            ))
        })?;
        let cfg = Cfg::of(function);
        let block = cfg.number_of(call);
        let innermost = cfg.loops().into_iter().find(|found| found.holds[block]);
        let latches = innermost.into_iter().flat_map(|found| found.latches);
        let latches: Vec<_> = latches.map(|latch| cfg.blocks[latch].terminator()).collect();
        match count {
            0 => Value::mark_loop(&latches, "llvm.loop.unroll.full", None),
            1 => Value::mark_loop(&latches, "llvm.loop.unroll.disable", None),
            _ => Value::mark_loop(&latches, "llvm.loop.unroll.count", Some(count)),
        }
        call.erase();
    }
    Ok(())
}
