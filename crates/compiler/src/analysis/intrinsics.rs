//! What a call does, by the catalog and by LLVM's own intrinsics.

use cukiln_catalog::{Convergence, Intrinsic, MEETING, Memory, Uniformity, find_operation};

use crate::llvm::{Access, Call, Callee, Instruction, Opcode, Ordering};

/// The catalog's entry for an instruction that an intrinsic's lowering left when it was inlined.
pub(crate) fn catalog_entry(instruction: Instruction<'_>) -> Option<&'static Intrinsic> {
    match instruction.as_call()?.callee() {
        Callee::Function(function) => find_operation(&function.name()),
        Callee::Asm(template) => find_operation(&template),
        Callee::Pointer => None,
    }
}

/// Whether every thread of the block waits here for all the others.
pub(crate) fn is_barrier(instruction: Instruction<'_>) -> bool {
    catalog_entry(instruction).is_some_and(|it| it.effects.convergence == Convergence::Barrier)
}

/// Whether it is a barrier at which the threads must agree.
pub(crate) fn is_meeting(instruction: Instruction<'_>) -> bool {
    catalog_entry(instruction).is_some_and(|it| it.path == MEETING)
}

/// Whether it may order this thread's accesses with another's, other than as a barrier of the block.
pub(crate) fn may_be_fence(instruction: Instruction<'_>) -> bool {
    let orders = |it: &Intrinsic| {
        it.effects.memory == Memory::Writes && it.effects.uniformity == Uniformity::Uniform
    };
    let is_ordered =
        |access: Access<'_>| access.ordering().is_some_and(|it| it != Ordering::Monotonic);
    matches!(instruction.opcode(), Opcode::Fence | Opcode::CmpXchg)
        || instruction.as_access().is_some_and(is_ordered)
        || catalog_entry(instruction).is_some_and(orders) && !is_barrier(instruction)
}

/// Whether it calls one of LLVM's own intrinsics, which involves no other thread.
pub(crate) fn is_independent_llvm_call(call: Call<'_>) -> bool {
    let callee = call.called_function();
    callee.is_some_and(|it| it.is_llvm_intrinsic() && !it.has_attribute("convergent"))
}

/// The LLVM intrinsic that an instruction calls, without `llvm.` and its last type: `smin` for
/// `llvm.smin.i32`.
pub(crate) fn llvm_name(instruction: Instruction<'_>) -> Option<String> {
    let name = instruction.as_call()?.called_function()?.name();
    Some(name.strip_prefix("llvm.")?.rsplit_once('.')?.0.to_owned())
}

/// Whether it only computes an integer and cannot fault, so that it may run speculatively.
pub(crate) fn is_integer_arithmetic(instruction: Instruction<'_>) -> bool {
    instruction.opcode().is_integer_arithmetic() || clamp_name(instruction).is_some()
}

fn clamp_name(instruction: Instruction<'_>) -> Option<&'static str> {
    let name = llvm_name(instruction)?;
    let clamps = ["umin", "umax", "smin", "smax", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"];
    clamps.into_iter().find(|it| *it == name)
}

/// What text IR calls an operation on two integers, such as `add` or `umin`. Signed division has no name here.
pub(crate) fn operation_name(instruction: Instruction<'_>) -> Option<&'static str> {
    Some(match instruction.opcode() {
        Opcode::Add => "add",
        Opcode::Sub => "sub",
        Opcode::Mul => "mul",
        Opcode::UDiv => "udiv",
        Opcode::URem => "urem",
        Opcode::Shl => "shl",
        Opcode::LShr => "lshr",
        Opcode::AShr => "ashr",
        Opcode::And => "and",
        Opcode::Or => "or",
        Opcode::Xor => "xor",
        _ => return clamp_name(instruction),
    })
}
