//! Checks a loop's `table[id * WIDTH + column]` on the 32-bit `id`, against a limit that is found once.
//!
//! The 64-bit index would take six instructions for each load. Its address is now one, and the checks of
//! several ids are one comparison of their greatest.

use crate::analysis::cfg::Cfg;
use crate::analysis::checks::{Bound, Check};
use crate::analysis::cycles::Cycle;
use crate::analysis::grid_loops::strides_by_grid;
use crate::analysis::ranges;
use crate::error::Error;
use crate::llvm::{Builder, Instruction, Opcode, Value};
use crate::lower::check_edits::{require_first, waive};
use crate::lower::code::Code;
use crate::lower::rewriter::Rewriter;

/// The greatest id that passes, given the length and the column. Frozen, as the loop may not get to check.
const LAST: &str = "%room = sub i64 %a, %b
    %end = sub i64 %room, 1
    %last = udiv i64 %end, WIDTH
    %word = call i64 @llvm.umin.i64(i64 %last, i64 4294967295)
    %cut = trunc i64 %word to i32
    %r = freeze i32 %cut";
/// Whether any id passes, so that `LAST` holds.
const HAS_ANY: &str = "%any = icmp ult i64 %b, %a\n%r = freeze i1 %any";

/// The indices `id * width + column` that must be below `len`. Only the id changes in the loop.
#[derive(Clone, Copy, PartialEq)]
struct Column<'m> {
    width: u64,
    column: Value<'m>,
    len: Value<'m>,
}

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let mut rewriter = code.rewriter();
    for function in rewriter.module.definitions() {
        let (cfg, mut cycles) = (Cfg::of(function), None);
        for check in (0..cfg.blocks.len()).filter_map(|it| Check::at(&cfg, it)) {
            let bounds: Vec<_> = check.bounds().into_iter().filter_map(Column::of).collect();
            let Some(&(column, ..)) = bounds.first() else { continue };
            let mut cycles = cycles.get_or_insert_with(|| Cycle::all(function)).iter();
            let cycle = cycles.find(|it| it.blocks.contains(&check.branch.block()));
            let is_fixed = |it: &&Cycle<'_>| {
                [column.column, column.len].iter().all(|part| it.varying(*part).is_none())
            };
            if let Some(cycle) = cycle.filter(is_fixed).filter(|it| !strides_by_grid(it)) {
                let ids = bounds.into_iter().filter(|it| it.0 == column).map(|it| (it.1, it.2));
                column.check(&mut rewriter, cycle, check, &ids.collect::<Vec<_>>());
            }
        }
    }
    Ok(())
}

impl<'m> Column<'m> {
    /// With the bound and its id. The index cannot wrap.
    fn of(bound: Bound<'m>) -> Option<(Self, Bound<'m>, Value<'m>)> {
        let sum =
            bound.index.as_instruction().filter(|it| it.is(Opcode::Add) || it.is_disjoint())?;
        [[0, 1], [1, 0]].into_iter().find_map(|order| {
            let [row, column] = order.map(|it| sum.operand(it));
            let row = row.as_instruction().filter(|it| it.ty().bits() == Some(64))?;
            let width = match row.opcode() {
                Opcode::Mul => row.operand(1).as_integer()?,
                Opcode::Shl => 1 << row.operand(1).as_integer()?.min(32),
                _ => return None,
            };
            let id = row.operand(0).as_op(Opcode::ZExt)?.operand(0);
            let is_small = (1..1 << 24).contains(&width) && ranges::largest(column)? < 1 << 62;
            (is_small && id.ty().bits() == Some(32)).then_some((
                Self { width, column, len: bound.len },
                bound,
                id,
            ))
        })
    }

    fn check(
        self,
        rewriter: &mut Rewriter<'m>,
        cycle: &Cycle<'m>,
        check: Check<'m>,
        ids: &[(Bound<'m>, Value<'m>)],
    ) {
        let ahead = Builder::before(cycle.entry.terminator());
        let (word, truth) = (ids[0].1.ty(), check.branch.condition().ty());
        let last = LAST.replace("WIDTH", &self.width.to_string());
        let [last, has_any] = [(word, &*last), (truth, HAS_ANY)]
            .map(|(ty, body)| rewriter.insert(ahead, ty, &[self.len, self.column], body).value());

        let builder = Builder::before(check.branch.instruction());
        let greatest = rewriter.greatest(builder, ids.iter().map(|it| builder.freeze(it.1)));
        let body = "%is_low = icmp ule i32 %a, %b\n%r = and i1 %is_low, %c";
        ids.iter().for_each(|it| waive(it.0));
        require_first(
            check,
            rewriter.insert(builder, truth, &[greatest, last, has_any], body).value(),
        );
        for (bound, id) in ids {
            let index = bound.index.as_instruction().expect("it is a sum");
            index.users().into_iter().for_each(|it| self.address(rewriter, cycle, it, *id));
        }
    }

    /// Starts an element's address at the column, which is the same in each iteration.
    fn address(
        self,
        rewriter: &mut Rewriter<'m>,
        cycle: &Cycle<'m>,
        user: Instruction<'m>,
        id: Value<'m>,
    ) {
        let Some((start, _, size)) = user.as_element().filter(|it| cycle.varying(it.0).is_none())
        else {
            return;
        };
        if cycle.blocks.contains(&user.block()) {
            let ty = start.ty();
            let body = format!(
                "%column = getelementptr [{size} x i8], {ty} %a, i64 %b
                 %id = zext i32 %c to i64
                 %r = getelementptr [{} x [{size} x i8]], {ty} %column, i64 %id",
                self.width
            );
            user.replace_with(
                rewriter
                    .insert(Builder::before(user), ty, &[start, self.column, id], &body)
                    .value(),
            );
        }
    }
}
