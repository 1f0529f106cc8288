//! Uses what Rust's types say of memory, where LLVM's own passes lose it. These steps run late.

use cukiln_formats::signature::{ArgumentKind, Carrier, ValueType};
use cukiln_formats::stage::Kernel;

use super::origins;
use crate::llvm::{Module, Value};

/// The longest copy that is worth its instructions.
const MAX_COPY_BYTES: u64 = 128;

/// Copies small aligned values in pieces of up to 16 bytes. The back end would use 8 at most, and
/// would not take them from the read-only cache.
pub(super) fn widen_copies(module: &Module<'_>) {
    let copies = module.function("llvm.memcpy.p0.p0.i64").map(Value::calls).unwrap_or_default();
    for copy in copies.into_iter().filter(|copy| copy.operand(3).as_integer() == Some(0)) {
        let Some(len) =
            copy.operand(2).as_integer().filter(|len| (1..=MAX_COPY_BYTES).contains(len))
        else {
            continue;
        };
        let align = copy.argument_alignment(0).min(copy.argument_alignment(1));
        let Some(piece) = [16, 8, 4].into_iter().find(|piece| *piece <= align && len % piece == 0)
        else {
            continue;
        };
        for index in 0..len / piece {
            copy.insert_copy_before([copy.operand(0), copy.operand(1)], piece as u32 / 4, index);
        }
        copy.erase();
    }
}

/// A `&[T]` argument, as an entry's parameters.
#[derive(Clone, Copy)]
pub(super) struct Slice {
    pub(super) start: Value,
    pub(super) len: Value,
    pub(super) element: ValueType,
}

pub(super) fn read_only_slices(entry: Value, kernel: &Kernel) -> Vec<Slice> {
    let parameters: Vec<_> = entry.parameters().collect();
    let carriers = kernel.arguments.iter().flat_map(|it| it.carriers().map(move |one| (it, one)));
    let starts = carriers.enumerate().filter(|(_, (argument, carrier))| {
        *carrier == Carrier::Pointer && argument.kind == ArgumentKind::Slice
    });
    starts
        .map(|(index, (argument, _))| Slice {
            start: parameters[index],
            len: parameters[index + 1],
            element: argument.ty,
        })
        .collect()
}

/// Sends each load from a `&[T]` argument through the read-only cache.
///
/// LLVM does so itself only for an address that cannot be null, which leaves out every one that has
/// been through an `Option`, as an iterator's have.
pub(super) fn mark_read_only(entry: Value, slices: &[Slice]) {
    let loads = entry.instructions().filter(|instruction| instruction.is_plain_load());
    loads.filter(|load| !slices_of(*load, slices).is_empty()).for_each(Value::mark_invariant);
}

/// The slices that a load may read; none if it may read anything else.
pub(super) fn slices_of(load: Value, slices: &[Slice]) -> Vec<Slice> {
    let slice = |origin| slices.iter().copied().find(|slice| slice.start == origin);
    origins::of(load.operand(0)).into_iter().map(slice).collect::<Option<_>>().unwrap_or_default()
}
