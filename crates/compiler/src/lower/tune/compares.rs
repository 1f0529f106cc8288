//! Keeps joined comparisons of 64-bit indices apart.
//!
//! The back end would turn `a < n && b < n` into `max(a, b) < n`, which is twice the work.

use crate::analysis::checks::{bound, parts};
use crate::error::Error;
use crate::llvm::{Instruction, Opcode};
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let mut rewriter = code.rewriter();
    let compares = rewriter.instructions().into_iter().filter(|it| it.is(Opcode::ICmp));
    let wide = compares.filter(|compare| compare.operand(0).ty().bits() == Some(64));
    let joined: Vec<_> = wide.filter(|it| is_joined(*it)).collect();
    joined.into_iter().for_each(|compare| rewriter.hide(compare));
    Ok(())
}

/// Whether a strict unsigned comparison is only used in an `and` or an `or` with another.
fn is_joined(compare: Instruction<'_>) -> bool {
    let is_join = |user| parts(user, true).or(parts(user, false)).is_some();
    bound(compare, true).or(bound(compare, false)).is_some()
        && matches!(compare.users()[..], [user] if is_join(user))
}
