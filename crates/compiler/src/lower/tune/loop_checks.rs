//! Makes a loop's checks of `counter < len` once, for its last index.
//!
//! If only its count ends a loop, the check that would fail in some iteration is sure to be reached.
//! Every trap is the same and ends the launch, so it may fail in the first.

use crate::analysis::cfg::Cfg;
use crate::analysis::checks::{Bound, Check, bound, is_trap};
use crate::analysis::cycles::Cycle;
use crate::analysis::intrinsics::is_independent_llvm_call;
use crate::error::Error;
use crate::llvm::{Block, Builder, Function, Predicate, Value};
use crate::lower::code::Code;
use crate::lower::rewriter::Rewriter;

/// Takes each check that is now invariant out of its loop, which can then be unrolled.
const PIPELINE: &str =
    "loop-mssa(licm,simple-loop-unswitch),simplifycfg,loop-unroll<O3>,simplifycfg";

/// How often a loop goes round again: while its counter, from `start`, is below `end` or is not `end`.
struct Count<'m> {
    start: [Value<'m>; 2],
    end: Value<'m>,
    is_ordered: bool,
}

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let names = code.change_functions(settle_checks);
    code.inline_snippets()?;
    code.run_llvm_on(PIPELINE, &names)
}

/// Says whether there were any.
fn settle_checks<'m>(rewriter: &mut Rewriter<'m>, function: Function<'m>) -> bool {
    let (cfg, mut is_changed) = (Cfg::of(function), false);
    for cycle in Cycle::all(function) {
        let Some(count) = Count::of(&cycle) else { continue };
        for check in cycle.spine.iter().filter_map(|it| Check::at(&cfg, cfg.number_of(it.first())))
        {
            for Bound { index, len, user, operand, passes_if } in check.bounds() {
                let first = cycle.as_counter(index).filter(|_| index.ty() == count.end.ty());
                if let (Some(first), None) = (first, cycle.varying(len)) {
                    let builder = Builder::before(cycle.entry.terminator());
                    let passes = count.all_below(rewriter, builder, first, len);
                    user.set_operand(operand, if passes_if { passes } else { builder.not(passes) });
                    is_changed = true;
                }
            }
        }
    }
    is_changed
}

impl<'m> Count<'m> {
    /// `None` also if something else may end the loop, or if it prints or waits for another thread.
    fn of(cycle: &Cycle<'m>) -> Option<Self> {
        let stays = |block: &Block<'m>| {
            block.successors().all(|it| cycle.blocks.contains(&it) || is_trap(it))
        };
        if !cycle.blocks.iter().filter(|block| **block != cycle.latch).all(stays)
            || !cycle.instructions().filter_map(|it| it.as_call()).all(is_independent_llvm_call)
        {
            return None;
        }
        let test = cycle.latch.branch()?.condition().as_instruction()?;
        let repeats_if = cycle.latch.successors().next() == Some(cycle.header);
        let (sides, is_ordered) = match (test.predicate()?, repeats_if) {
            (Predicate::Ne, true) | (Predicate::Eq, false) => {
                ([0, 1].map(|it| test.operand(it)), false)
            }
            _ => (bound(test, repeats_if)?, true),
        };
        let [counter, end] = sides;
        cycle.varying(end).is_none().then_some(Self {
            start: cycle.as_counter(counter)?,
            end,
            is_ordered,
        })
    }

    /// Whether a counter from `first` on stays below `len`. One that would wrap does not.
    fn all_below(
        &self,
        rewriter: &mut Rewriter<'m>,
        builder: Builder<'m>,
        first: [Value<'m>; 2],
        len: Value<'m>,
    ) -> Value<'m> {
        let ty = len.ty();
        let turns = match self.is_ordered {
            true => format!("call {ty} @llvm.usub.sat.{ty}({ty} %c, {ty} %start)"),
            false => format!("sub {ty} %c, %start"),
        };
        // The count may be poison where the first iteration traps.
        let body = format!(
            "%start = add {ty} %a, %b
             %turns = {turns}
             %frozen = freeze {ty} %turns
             %first = add {ty} %d, %e
             %last = call {ty} @llvm.uadd.sat.{ty}({ty} %first, {ty} %frozen)
             %is_below = icmp ult {ty} %last, %f
             %r = freeze i1 %is_below"
        );
        let operands = [self.start[0], self.start[1], self.end, first[0], first[1], len];
        rewriter.insert(builder, len.module().context().integer_type(1), &operands, &body).value()
    }
}
