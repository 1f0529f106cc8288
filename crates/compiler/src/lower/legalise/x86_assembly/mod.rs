//! Replaces `asm!` that is empty, or is straight-line arithmetic on registers, by portable IR.
//!
//! `refusal_markers` finds all that is left.

mod barrier;
mod flags;
mod instructions;
mod registers;
mod template;

use crate::error::Error;
use crate::llvm::{Assembly, Call, Instruction, Kind};
use crate::lower::body::{Body, Term, replace_calls};
use crate::lower::code::Code;
use instructions::Processor;
use registers::Registers;

const PREFIX: &str = "cukiln.x86_assembly";

/// Whether it runs the host's assembly, and not the PTX that this pass writes for a barrier.
pub(super) fn is_x86_assembly(instruction: Instruction<'_>) -> bool {
    // Assembly with a `label` operand is no call, but a branch.
    instruction.operands().any(|it| it.kind() == Kind::InlineAsm)
        && !instruction.function().name().starts_with(PREFIX)
}

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let assembly = |call: Call<'_>| call.assembly();
    replace_calls(&mut code.module, PREFIX, assembly, |body, _, it| lower(body, &it))
}

fn lower(body: &Body, assembly: &Assembly) -> Option<Vec<Term>> {
    let statements = template::statements(&assembly.template);
    let registers = Registers::new(body, &assembly.constraints)?;
    if statements.is_empty() {
        return Some(barrier::lower(body, assembly, &registers.outputs()));
    }
    if !assembly.is_intel_syntax {
        return None;
    }
    let mut processor = Processor::new(body, registers);
    for statement in &statements {
        let (mnemonic, operands) = template::parse(statement)?;
        processor.execute(mnemonic, &operands)?;
    }
    Some(processor.registers.outputs())
}
