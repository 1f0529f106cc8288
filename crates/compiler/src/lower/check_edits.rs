//! Changes what a check requires.

use crate::analysis::checks::{Bound, Check};
use crate::llvm::{Builder, Instruction, Value};

/// Makes an operand of a check's condition a constant.
pub(super) fn settle(user: Instruction<'_>, operand: u32, outcome: bool) {
    let constant = user.module().integer(user.operand(operand).ty(), outcome.into());
    user.set_operand(operand, constant.value());
}

pub(super) fn waive(bound: Bound<'_>) {
    settle(bound.user, bound.operand, bound.passes_if);
}

/// Makes a check trap unless `condition` holds, whatever its other parts are, poison included.
pub(super) fn require_first<'m>(check: Check<'m>, condition: Value<'m>) {
    let (builder, rest) = (Builder::before(check.branch.instruction()), check.branch.condition());
    let fails = rest.module().integer(rest.ty(), check.traps_if.into()).value();
    check.branch.set_condition(builder.select(condition, [rest, fails]));
}
