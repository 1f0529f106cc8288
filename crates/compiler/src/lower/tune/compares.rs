//! Makes comparisons of indices cheap. A `usize` has 64 bits, and a GPU's registers have 32.

use crate::analysis::cfg::Cfg;
use crate::analysis::checks::{Bound, Check, bound, parts};
use crate::analysis::ranges;
use crate::error::Error;
use crate::llvm::{Builder, Instruction, Opcode, Value};
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    for cfg in code.module.definitions().into_iter().map(Cfg::of) {
        for check in (0..cfg.blocks.len()).filter_map(|block| Check::at(&cfg, block)) {
            drop_implied(check);
        }
    }
    let mut rewriter = code.rewriter();
    let compares = rewriter.instructions().into_iter().filter(|it| it.is(Opcode::ICmp));
    let wide = compares.filter(|compare| compare.operand(0).ty().bits() == Some(64));
    let joined: Vec<_> = wide.filter(|it| !narrow(*it) && is_joined(*it)).collect();
    // The back end would turn `a < n && b < n` into `max(a, b) < n`, which is twice the work.
    joined.into_iter().for_each(|compare| rewriter.hide(compare));
    Ok(())
}

/// Whether a strict unsigned comparison is only used in an `and` or an `or` with another.
fn is_joined(compare: Instruction<'_>) -> bool {
    let is_join = |user| parts(user, true).or(parts(user, false)).is_some();
    bound(compare, true).or(bound(compare, false)).is_some()
        && matches!(compare.users()[..], [user] if is_join(user))
}

/// Replaces an `icmp` whose sides both fit in 32 bits, and says whether it did.
fn narrow(compare: Instruction<'_>) -> bool {
    let sides = [0, 1].map(|index| compare.operand(index));
    let fits = |side: &Value<'_>| ranges::largest(*side).is_some_and(|it| it <= u32::MAX.into());
    let predicate = compare.predicate().filter(|it| !it.is_signed() && sides.iter().all(fits));
    if let Some(predicate) = predicate {
        let builder = Builder::before(compare);
        compare.replace_with(builder.icmp(predicate, sides.map(|side| builder.trunc(side, 32))));
    }
    predicate.is_some()
}

/// Within one check, drops `i < len` where there is `j < len` and `i` is at most `j`.
fn drop_implied(check: Check<'_>) {
    let bounds = check.bounds();
    let mut is_dropped = vec![false; bounds.len()];
    for (number, own) in bounds.iter().enumerate() {
        let implies = |other: usize| {
            let Bound { index, len, .. } = bounds[other];
            other != number
                && !is_dropped[other]
                && len == own.len
                && ranges::is_at_most(own.index, index)
        };
        if (0..bounds.len()).any(implies) {
            is_dropped[number] = true;
            let (module, ty) = (own.user.module(), check.branch.condition().ty());
            own.user.set_operand(own.operand, module.integer(ty, own.passes_if.into()).value());
        }
    }
}
