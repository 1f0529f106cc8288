//! Keeps calls in a kernel that inlining would make enormous.
//!
//! LLVM's threshold for NVPTX is eleven times the host's, and it judges each call alone. It inlines every
//! multiplication of a curve's field, and then spends many minutes on a function that no instruction
//! cache would hold.

use std::collections::HashMap;

use crate::analysis::intrinsics::is_barrier;
use crate::error::Error;
use crate::llvm::Function;
use crate::lower::code::Code;

/// The instructions, with every call inlined, above which a kernel has a budget.
const ENORMOUS: u64 = 30_000;
/// In such a kernel, the size above which a function with several calls is not inlined.
const WORTH_A_CALL: u64 = 80;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let mut whole = Sizes::default();
    let mut entries: Vec<_> = code.entries().map(|(_, entry)| entry).collect();
    entries.retain(|entry| whole.of(*entry).instructions > ENORMOUS);
    let mut budgeted = Sizes { keeps_calls: true, ..Sizes::default() };
    entries.into_iter().for_each(|entry| _ = budgeted.of(entry));
    Ok(())
}

/// What a call of a function adds to its caller.
#[derive(Clone, Copy, Default)]
struct Size {
    instructions: u64,
    /// Such a function is always left to the inliner, as meetings are proved only in an entry.
    has_barrier: bool,
}

#[derive(Default)]
struct Sizes<'m> {
    known: HashMap<Function<'m>, Size>,
    /// Whether to mark functions `noinline`, callees first.
    keeps_calls: bool,
}

impl<'m> Sizes<'m> {
    fn of(&mut self, function: Function<'m>) -> Size {
        if let Some(size) = self.known.get(&function) {
            return *size;
        }
        // A recursive call adds nothing.
        let mut size = *self.known.entry(function).or_default();
        for instruction in function.instructions() {
            let callee = instruction.as_call().and_then(|call| call.called_function());
            let inner = callee.map(|callee| self.of(callee)).unwrap_or_default();
            size.instructions =
                size.instructions.saturating_add(inner.instructions).saturating_add(1);
            size.has_barrier |= inner.has_barrier || is_barrier(instruction);
        }
        if self.keeps_calls
            && size.instructions > WORTH_A_CALL
            && !size.has_barrier
            && !function.has_attribute("alwaysinline")
            && function.call_sites().len() > 1
        {
            function.add_attribute("noinline");
        }
        if function.has_attribute("noinline") {
            size.instructions = 0;
        }
        self.known.insert(function, size);
        size
    }
}
