//! Drops the parts of a merged check that its other parts imply.

use crate::analysis::cfg::Cfg;
use crate::analysis::checks::{Bound, Check};
use crate::analysis::interval::Interval;
use crate::analysis::intervals::Intervals;
use crate::analysis::ranges;
use crate::error::Error;
use crate::llvm::{Builder, Opcode, Value};
use crate::lower::check_edits::{require_first, waive};
use crate::lower::code::Code;
use crate::lower::rewriter::Rewriter;

/// With fewer, taking the greatest offset costs as much as it saves.
const MIN_OFFSETS: usize = 3;

/// The bounds `base + offset < len` of one check that have the same base and length.
struct Row<'m> {
    base: Value<'m>,
    len: Value<'m>,
    /// Each with its offset.
    bounds: Vec<(Bound<'m>, Value<'m>)>,
}

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let mut rewriter = code.rewriter();
    for function in rewriter.module.definitions() {
        let cfg = Cfg::of(function);
        let checks: Vec<_> = (0..cfg.blocks.len()).filter_map(|it| Check::at(&cfg, it)).collect();
        checks.iter().copied().for_each(drop_implied);
        if checks.iter().any(|check| check.bounds().len() >= MIN_OFFSETS) {
            let intervals = Intervals::of(function);
            let rows = checks
                .iter()
                .flat_map(|it| rows(*it, &intervals).into_iter().map(|row| (*it, row)));
            rows.collect::<Vec<_>>()
                .into_iter()
                .for_each(|(check, row)| join(&mut rewriter, check, row));
        }
    }
    Ok(())
}

/// Drops `i < len` where there is `j < len` and `i` is at most `j`.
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
            waive(*own);
        }
    }
}

/// The rows whose sums are wide and cannot wrap, as in a filter over an image.
fn rows<'m>(check: Check<'m>, intervals: &Intervals<'m>) -> Vec<Row<'m>> {
    let mut rows: Vec<Row<'m>> = Vec::new();
    for bound in check.bounds() {
        let Some(sum) = bound.index.as_op(Opcode::Add).filter(|it| it.ty().bits() == Some(64))
        else {
            continue;
        };
        let fits = |index| intervals.of_operand(sum, index).is_within(Interval::U32);
        let Some([base, offset]) =
            [[0, 1], [1, 0]].into_iter().find(|it| !fits(it[0]) && fits(it[1]))
        else {
            continue;
        };
        if intervals.of_operand(sum, base).is_within(Interval::up_to(1 << 62)) {
            let (base, len, entry) = (sum.operand(base), bound.len, (bound, sum.operand(offset)));
            match rows.iter_mut().find(|row| row.base == base && row.len == len) {
                Some(row) => row.bounds.push(entry),
                None => rows.push(Row { base, len, bounds: vec![entry] }),
            }
        }
    }
    rows.retain(|row| row.bounds.len() >= MIN_OFFSETS);
    rows
}

/// Makes a check test a row's greatest offset alone, ahead of all else.
///
/// A part of a check may be poison where an earlier one fails, so all that moves ahead is frozen.
fn join<'m>(rewriter: &mut Rewriter<'m>, check: Check<'m>, Row { base, len, bounds }: Row<'m>) {
    let builder = Builder::before(check.branch.instruction());
    let words = bounds.iter().map(|it| builder.freeze(builder.trunc(it.1, 32)));
    let operands = [base, rewriter.greatest(builder, words), len];
    let body = "%offset = zext i32 %b to i64
        %last = add i64 %a, %offset
        %is_below = icmp ult i64 %last, %c
        %r = freeze i1 %is_below";
    require_first(
        check,
        rewriter.insert(builder, check.branch.condition().ty(), &operands, body).value(),
    );
    bounds.into_iter().for_each(|(bound, _)| waive(bound));
}
