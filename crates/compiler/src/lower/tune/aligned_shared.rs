//! Aligns shared arrays to 16 bytes, so that neighbouring elements are read and written at once.
//!
//! Only where that adds no padding, as a kernel may be at its limit of shared memory.

use std::collections::HashMap;

use crate::analysis::alignments::WIDEST_ACCESS;
use crate::analysis::references::References;
use crate::analysis::residues::{Residue, Residues};
use crate::error::Error;
use crate::llvm::{Function, Kind, Value, Variable};
use crate::lower::code::Code;
use crate::symbol::address_space;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    if code.module.variables().into_iter().all(|it| it.address_space() != address_space::SHARED) {
        return Ok(());
    }
    let references = References::of(&code.module);
    let is_whole = |array: &Variable<'_>| {
        code.module.size_of(array.value_type()).is_multiple_of(WIDEST_ACCESS.into())
    };
    let kernels = code.entries().map(|(_, entry)| references.shared_arrays(entry));
    let (whole, ragged): (Vec<_>, Vec<_>) = kernels.partition(|it| it.iter().all(is_whole));
    let ragged = ragged.concat();
    let arrays: Vec<_> = whole.concat().into_iter().filter(|it| !ragged.contains(it)).collect();
    arrays.iter().for_each(|array| array.set_alignment(array.alignment().max(WIDEST_ACCESS)));
    code.module.definitions().into_iter().for_each(|function| align_accesses(function, &arrays));
    Ok(())
}

/// LLVM infers no alignment through the cast to a generic address.
fn align_accesses<'m>(function: Function<'m>, arrays: &[Variable<'m>]) {
    let is_start = |address: &Value<'m>| {
        let cast = address.as_constant().filter(|_| address.kind() == Kind::ConstantExpr);
        let parts: Vec<_> = cast.into_iter().flat_map(|it| it.parts()).collect();
        matches!(parts[..], [only] if only.as_variable().is_some_and(|it| arrays.contains(&it)))
    };
    let starts = function.instructions().flat_map(|it| it.operands()).filter(is_start);
    let known: HashMap<_, _> = starts.map(|start| (start, Residue::of(0))).collect();
    if known.is_empty() {
        return;
    }
    let residues = Residues::supposing(function, known);
    for access in
        function.instructions().filter_map(|it| it.as_access()).filter(|it| it.is_simple())
    {
        access.raise_alignment(residues.of(access.address()).alignment() as u32);
    }
}
