//! Extends each 32-bit index where its address is computed.
//!
//! The back end sees one block at a time. With both in one, the address is a single multiply-add, and the
//! index waits in one register.

use crate::error::Error;
use crate::llvm::{Builder, Opcode};
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    for address in code.module.instructions() {
        let Some(cast) = address.as_element().and_then(|(_, index, _)| index.as_instruction())
        else {
            continue;
        };
        if matches!(cast.opcode(), Opcode::ZExt | Opcode::SExt) && cast.block() != address.block() {
            address.set_operand(1, Builder::before(address).copy(cast, &[cast.operand(0)]).value());
            if cast.users().is_empty() {
                cast.erase();
            }
        }
    }
    Ok(())
}
