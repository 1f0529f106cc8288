//! Gives the host's module NVPTX's triple and data layout. Both lay Rust's types out alike.

use crate::error::Error;
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    code.module.retarget(&code.machine);
    Ok(())
}
