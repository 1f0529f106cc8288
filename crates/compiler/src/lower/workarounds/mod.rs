//! Keeps the PTX away from forms that NVIDIA's assemblers turn into wrong code.
//!
//! Each workaround applies to every build, as the driver may assemble the PTX with a copy of any
//! age. They run last, because LLVM's optimiser would undo them. docs/correctness.md lists them, and
//! `tests/codegen/cases/workarounds.rs` and `tests/results` have a test of each.

mod absolute_values;
mod boolean_floats;
mod float_bits;
mod large_factors;
mod narrow_integers;
mod narrow_selects;
mod negated_extremes;
mod recursion;
mod rewriter;
mod sign_bits;
mod signed_parameters;
mod undefined_values;
mod unsigned_floats;

use self::rewriter::Rewriter;
use crate::Error;
use crate::llvm::{Machine, Module, Opcode, Value};

/// In order: each sees the instructions that those before it have left, but not what they add.
const WORKAROUNDS: [fn(&mut Rewriter<'_>); 12] = [
    // 12.9 to 13.4.
    undefined_values::zero,
    // 12.9 to 13.4.
    recursion::expect_divergence,
    // 12.9 to 13.4.
    signed_parameters::hide,
    // 12.9 and 13.0.
    narrow_integers::widen,
    // 13.4.
    narrow_selects::widen,
    // 12.9 and 13.0, and in 64 bits also 13.4 and 13.5.
    absolute_values::expand,
    // 12.9 and 13.0.
    large_factors::break_chains,
    // 12.9 and 13.0.
    negated_extremes::keep_negations,
    // 12.9 to 13.4.
    unsigned_floats::keep_extensions,
    // 12.9 to 13.4.
    boolean_floats::separate,
    // 12.9 and 13.0, and as a count also 13.4.
    float_bits::move_to_integers,
    // Every release: PTX leaves these bits open, and Rust does not.
    sign_bits::use_integers,
];

pub(super) fn apply(module: &Module<'_>, machine: &Machine) -> Result<(), Error> {
    // The workarounds know only scalars, and the back end would split a vector after them.
    for function in
        module.functions().into_iter().filter(|it| it.instructions().any(computes_vector))
    {
        module.run_on(Some(function), "scalarizer", None)?;
    }
    let mut rewriter = Rewriter::new(module);
    WORKAROUNDS.iter().for_each(|workaround| workaround(&mut rewriter));
    rewriter.finish(machine)
}

/// Portable SSE2 code does. Loads and stores of vectors stay whole.
fn computes_vector(instruction: Value) -> bool {
    let opcode = instruction.opcode();
    (opcode.is_integer_arithmetic() || matches!(opcode, Opcode::FNEG | Opcode::CALL))
        && instruction.ty().is_vector()
}
