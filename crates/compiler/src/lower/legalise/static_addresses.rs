//! Raises the PTX version for a variable that holds an address and is not all whole words. NVPTX
//! writes such a variable byte by byte, with `mask()` for the bytes of the address.

use crate::analysis::references::collect_globals;
use crate::error::Error;
use crate::llvm::{Constant, Kind};
use crate::lower::code::Code;

const FIRST_PTX_WITH_MASK: u32 = 71;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let values = code.module.variables().into_iter().filter_map(|variable| variable.initializer());
    let needs_mask = values.filter(|value| value.kind() == Kind::Struct).any(is_written_as_bytes);
    if needs_mask { code.require_ptx(FIRST_PTX_WITH_MASK) } else { Ok(()) }
}

/// For one of rustc's packed structs.
fn is_written_as_bytes(value: Constant<'_>) -> bool {
    let (mut offset, mut address_offsets) = (0, Vec::new());
    for field in value.parts() {
        let mut addresses = Vec::new();
        collect_globals(field.value(), &mut addresses);
        address_offsets.extend(addresses.first().map(|_| offset));
        offset += value.module().size_of(field.ty());
    }
    address_offsets.iter().any(|at| at % 8 != 0 || offset % 8 != 0)
}
