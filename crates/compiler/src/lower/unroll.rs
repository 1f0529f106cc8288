//! Turns each call of `hint::unroll` into metadata on the loop around it.

use crate::Error;
use crate::cfg::{Cfg, flood};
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
        let block = cfg
            .blocks
            .iter()
            .position(|block| *block == call.block())
            .expect("a call is in its function");
        let latches: Vec<_> = innermost_latches(&cfg, block)
            .into_iter()
            .map(|latch| cfg.blocks[latch].terminator())
            .collect();
        match count {
            0 => Value::mark_loop(&latches, "llvm.loop.unroll.full", None),
            1 => Value::mark_loop(&latches, "llvm.loop.unroll.disable", None),
            _ => Value::mark_loop(&latches, "llvm.loop.unroll.count", Some(count)),
        }
        call.erase();
    }
    Ok(())
}

/// The blocks that branch back to the header of the smallest loop that holds `block`.
fn innermost_latches(cfg: &Cfg, block: usize) -> Vec<usize> {
    let headers = (0..cfg.blocks.len()).filter(|header| cfg.predecessors[*header].len() > 1);
    let loops = headers.filter_map(|header| {
        // A latch is a predecessor that the entry reaches only through the header.
        let outside = flood(&cfg.successors, [0], Some(header));
        let latches: Vec<_> =
            cfg.predecessors[header].iter().copied().filter(|latch| !outside[*latch]).collect();
        let body = flood(&cfg.predecessors, latches.clone(), Some(header));
        let holds_block = body[block] || (header == block && !latches.is_empty());
        holds_block.then(|| (body.iter().filter(|inside| **inside).count(), latches))
    });
    loops.min().map(|(_, latches)| latches).unwrap_or_default()
}
