//! Sends each load from a `&[T]` argument through the read-only cache, as `ld.global.nc`.
//!
//! LLVM does so itself only for an address that cannot be null, which leaves out every one that has
//! been through an `Option`, as an iterator's have.

use crate::analysis::slices::Slices;
use crate::error::Error;
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    for (kernel, entry) in code.entries() {
        let slices = Slices::of(entry, kernel);
        for (load, _) in entry.instructions().filter_map(|instruction| slices.read_by(instruction))
        {
            load.mark_invariant();
        }
    }
    Ok(())
}
