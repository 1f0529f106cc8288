//! Gives `core`'s atomics their scope, and keeps the orderings that NVPTX would drop.

use cukiln_formats::arch::ComputeCapability;

use crate::llvm::{Module, Opcode, Ordering, Value};

/// The first arch whose loads and stores have orderings of their own.
const MEMORY_MODEL_CC: ComputeCapability = ComputeCapability::from_number(70);

pub(super) fn keep_orderings(module: &Module<'_>, cc: ComputeCapability) {
    let [system, thread, block, device] =
        ["", "singlethread", "block", "device"].map(|name| module.context().scope(name));
    for instruction in module.instructions().collect::<Vec<_>>() {
        let scope = match instruction.atomic_scope() {
            // Buffers are device memory, so the device is all that can observe them.
            Some(scope) if scope == system => device,
            // `compiler_fence`. PTX has no scope narrower than a block.
            Some(scope) if scope == thread => block,
            _ => continue,
        };
        instruction.set_atomic_scope(scope);
        match instruction.opcode() {
            Opcode::READ_MODIFY_WRITE => use_fences(instruction, scope),
            Opcode::LOAD | Opcode::STORE if cc < MEMORY_MODEL_CC => use_fences(instruction, scope),
            _ => {}
        }
    }
}

/// The mapping that the PTX memory model gives for C++ orderings.
fn use_fences(operation: Value, scope: u32) {
    let ordering = operation.ordering();
    match ordering {
        Ordering::SEQUENTIAL => operation.insert_fence_before(Ordering::SEQUENTIAL, scope),
        Ordering::RELEASE | Ordering::ACQUIRE_RELEASE => {
            operation.insert_fence_before(Ordering::RELEASE, scope)
        }
        Ordering::ACQUIRE => {}
        _ => return,
    }
    if ordering != Ordering::RELEASE && operation.opcode() != Opcode::STORE {
        operation.next().insert_fence_before(Ordering::ACQUIRE, scope);
    }
    operation.set_ordering(Ordering::RELAXED);
}
