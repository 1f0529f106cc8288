//! Uses what Rust's types say of memory, where LLVM's own passes lose it. Both steps run last.

use std::collections::HashSet;

use cukiln_formats::signature::{ArgumentKind, Carrier};
use cukiln_formats::stage::Kernel;

use crate::llvm::{Kind, Module, Opcode, Value};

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

/// Sends each load from a `&[T]` argument through the read-only cache.
///
/// LLVM does so itself only for an address that cannot be null, which leaves out every one that has
/// been through an `Option`, as an iterator's have.
pub(super) fn mark_read_only(module: &Module<'_>, kernels: &[Kernel]) {
    for kernel in kernels {
        let Some(entry) = module.function(&kernel.entry) else { continue };
        let is_read_only = kernel.arguments.iter().flat_map(|argument| {
            argument
                .carriers()
                .map(|carrier| carrier == Carrier::Pointer && argument.kind == ArgumentKind::Slice)
        });
        let slices: Vec<_> = entry
            .parameters()
            .zip(is_read_only)
            .filter_map(|(slice, is)| is.then_some(slice))
            .collect();
        let loads = entry.instructions().filter(|instruction| instruction.is_plain_load());
        loads
            .filter(|load| points_only_into(load.operand(0), &slices))
            .for_each(Value::mark_invariant);
    }
}

fn points_only_into(address: Value, slices: &[Value]) -> bool {
    let (mut pending, mut seen) = (vec![address], HashSet::new());
    while let Some(value) = pending.pop() {
        match value.kind() {
            _ if !seen.insert(value) || slices.contains(&value) => {}
            // A load from one of these never happens.
            Kind::NULL | Kind::UNDEFINED | Kind::POISON => {}
            Kind::INSTRUCTION if value.opcode() == Opcode::ELEMENT_ADDRESS => {
                pending.push(value.operand(0))
            }
            Kind::INSTRUCTION if value.opcode() == Opcode::SELECT => {
                pending.extend(value.operands().skip(1))
            }
            Kind::INSTRUCTION if value.opcode() == Opcode::PHI => pending.extend(value.operands()),
            _ => return false,
        }
    }
    slices.iter().any(|slice| seen.contains(slice))
}
