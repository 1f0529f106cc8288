//! Which of a kernel's arguments are sizes, and so are seldom large.

use cukiln_formats::signature::Carrier;
use cukiln_formats::stage::Kernel;

use super::intrinsics::operation_name;
use super::origins;
use crate::llvm::{Function, Instruction, Opcode, Value};
use crate::parameters;

/// The instructions that only read parameters, with which an entry starts.
pub(crate) fn prologue(entry: Function<'_>) -> impl Iterator<Item = Instruction<'_>> {
    entry.instructions().take_while(|it| {
        matches!(it.opcode(), Opcode::Alloca | Opcode::GetElementPtr | Opcode::Load)
    })
}

/// The 64-bit parameters and fields of parameters that are used as sizes, unlike a seed or a mask.
pub(crate) fn of<'m>(kernel: &Kernel, entry: Function<'m>) -> Vec<Value<'m>> {
    let carriers = entry.parameters().zip(parameters::of(kernel));
    let (lengths, copied): (Vec<_>, Vec<_>) = carriers
        .filter(|(_, (_, carrier))| *carrier != Carrier::Pointer)
        .partition(|(_, (_, carrier))| *carrier == Carrier::Length);
    // A struct is passed `byval`, so all threads read the same.
    let structs: Vec<_> =
        copied.iter().filter(|it| it.0.is_byval()).map(|it| it.0.value()).collect();
    let fields = prologue(entry).filter(|it| {
        it.as_load()
            .is_some_and(|load| origins::of(load.address()).iter().all(|it| structs.contains(it)))
    });
    let others = copied.iter().map(|it| (it.0.value(), it.0.users()));
    let others = others.chain(fields.map(|it| (it.value(), it.users())));
    let others = others.filter(|(_, users)| users.iter().copied().any(takes_a_size));
    let lengths = lengths.iter().filter(|it| !it.0.users().is_empty()).map(|it| it.0.value());
    lengths.chain(others.map(|it| it.0)).filter(|it| it.ty().bits() == Some(64)).collect()
}

fn takes_a_size(user: Instruction<'_>) -> bool {
    match operation_name(user) {
        Some("mul") => user.operand(1).as_constant().is_none(),
        Some(name) => ["udiv", "urem", "umin", "umax"].contains(&name),
        None => matches!(user.opcode(), Opcode::ICmp | Opcode::GetElementPtr),
    }
}
