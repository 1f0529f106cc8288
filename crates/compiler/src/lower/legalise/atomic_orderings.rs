//! Gives `core`'s atomics their scope, and keeps the orderings that NVPTX would drop.

use cukiln_formats::arch::ComputeCapability;

use crate::error::Error;
use crate::llvm::{Access, Builder, Opcode, Ordering, Scope};
use crate::lower::code::Code;

/// The first arch whose loads and stores have orderings of their own.
const MEMORY_MODEL_CC: ComputeCapability = ComputeCapability::from_number(70);

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let (module, cc) = (&code.module, code.job.held_to().cc);
    let [system, thread, block, device] =
        ["", "singlethread", "block", "device"].map(|name| module.context().scope(name));
    for instruction in module.instructions() {
        let scope = match instruction.atomic_scope() {
            // Buffers are device memory, so the device is all that can observe them.
            Some(scope) if scope == system => device,
            // `compiler_fence` has this scope, and PTX has none narrower than a block.
            Some(scope) if scope == thread => block,
            _ => continue,
        };
        instruction.set_atomic_scope(scope);
        let drops_ordering = instruction.is(Opcode::AtomicRmw) || cc < MEMORY_MODEL_CC;
        if let Some(access) = instruction.as_access().filter(|_| drops_ordering) {
            use_fences(access, scope);
        }
    }
    Ok(())
}

/// Makes an access relaxed, between the fences that the PTX memory model gives for its C++ ordering.
/// A `cmpxchg` stays as it is, as NVPTX keeps its orderings.
fn use_fences(access: Access<'_>, scope: Scope<'_>) {
    let (Some(ordering), place) = (access.ordering(), access.instruction()) else { return };
    match ordering {
        Ordering::SeqCst => Builder::before(place).fence(Ordering::SeqCst, scope),
        Ordering::Release | Ordering::AcqRel => {
            Builder::before(place).fence(Ordering::Release, scope)
        }
        Ordering::Acquire => {}
        Ordering::Monotonic => return,
    }
    if ordering != Ordering::Release && !access.is(Opcode::Store) {
        Builder::after(place).fence(Ordering::Acquire, scope);
    }
    access.set_ordering(Ordering::Monotonic);
}
