//! LLVM 22 infers no address space for a pointer that follows from null or a dangling address alone.
//! Where that pointer meets one whose space is known, the back end leaves an operand unset, and crashes.

use crate::analysis::origins;
use crate::analysis::references::collect_globals;
use crate::error::Error;
use crate::llvm::{Builder, Instruction, Opcode, Value};
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let mut pointers = code.module.instructions();
    pointers.retain(|it| {
        it.ty().address_space() == Some(0)
            && it.users().into_iter().any(is_choice)
            && points_nowhere(it.value())
            && it.users().into_iter().any(|user| is_choice(user) && !points_nowhere(user.value()))
    });
    for pointer in pointers {
        // The inference does not look through this, and takes the result to be generic.
        Builder::after(pointer).freeze_for_users(pointer);
    }
    Ok(())
}

fn is_choice(instruction: Instruction<'_>) -> bool {
    matches!(instruction.opcode(), Opcode::Phi | Opcode::Select)
}

fn points_nowhere(pointer: Value<'_>) -> bool {
    origins::of(pointer).into_iter().all(|origin| {
        let mut globals = Vec::new();
        collect_globals(origin, &mut globals);
        origin.as_constant().is_some() && globals.is_empty()
    })
}
