//! Sends the `unreachable` default of a `switch`, as in each `match` on an enum, to its last case.
//!
//! NVPTX makes an `exit` of every `unreachable`. That costs a comparison, and a way out of each loop around it.

use crate::error::Error;
use crate::llvm::{Block, Instruction, Opcode};
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let names = code.change_functions(|_, it| it.blocks().filter_map(redirect).count() > 0);
    code.run_llvm_on("simplifycfg", &names)
}

fn redirect(block: Block<'_>) -> Option<()> {
    block.terminator().as_op(Opcode::Switch)?;
    let (default, last) = (block.successors().next()?, block.successors().last()?);
    let edges = block.successors().filter(|it| *it == default).count();
    if !default.first().is(Opcode::Unreachable) || edges > 1 || last == default {
        return None;
    }
    block.redirect(default, last);
    for phi in last.instructions().map_while(Instruction::as_phi) {
        phi.add_incoming(block, phi.incoming(block).expect("a case leads here"));
    }
    Some(())
}
