//! Aligns each local of 16 bytes or more to 16, so that copies and fills of it go by words. An array of
//! bytes asks for no alignment, and a GPU cannot access a word that has none.

use crate::analysis::alignments::WIDEST_ACCESS;
use crate::error::Error;
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    for instruction in code.module.instructions() {
        if instruction.allocated_bytes() >= Some(WIDEST_ACCESS.into()) {
            instruction.raise_alignment(WIDEST_ACCESS);
        }
    }
    Ok(())
}
