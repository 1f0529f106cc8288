//! Simplifies `nth` of a `zip` of slices, as under `skip` and `step_by`.
//!
//! It jumps ahead by `min(n, len - at)`, and then steps through the rest of `n` in a loop. Where the jump
//! lands below `len`, that minimum was `n` and the loop has nothing to do, which LLVM does not see.

use crate::analysis::cfg::Cfg;
use crate::analysis::checks::bound;
use crate::analysis::dominators::Dominators;
use crate::analysis::intrinsics::operation_name;
use crate::error::Error;
use crate::llvm::{Builder, Function, Instruction, Opcode, Predicate, Value};
use crate::lower::code::Code;

const PIPELINE: &str = "instcombine<no-verify-fixpoint>,loop(loop-deletion),simplifycfg,gvn,\
    instcombine<no-verify-fixpoint>,simplifycfg";

/// `landing` is `at + jump`, and `jump` is `umin(n, rest)`, where `rest` is `len - at`.
struct Skip<'m> {
    landing: Instruction<'m>,
    jump: Instruction<'m>,
    n: Value<'m>,
    rest: Value<'m>,
}

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let names = code.change_functions(|_, it| simplify(it));
    code.run_llvm_on(PIPELINE, &names)
}

/// Says whether there was any.
fn simplify(function: Function<'_>) -> bool {
    let cfg = Cfg::of(function);
    let edges = (0..cfg.blocks.len()).flat_map(|block| [(block, true), (block, false)]);
    let skips: Vec<_> = edges
        .filter_map(|(block, outcome)| {
            let condition = cfg.blocks[block].branch()?.condition().as_instruction()?;
            let [below, len] = bound(condition, outcome)?;
            let [next, other] =
                [!outcome, outcome].map(|it| cfg.successors[block][usize::from(it)]);
            Some((block, next, Skip::of(below, len).filter(|_| next != other)?))
        })
        .collect();
    if skips.is_empty() {
        return false;
    }
    let dominators = Dominators::of(&cfg);
    for (block, next, Skip { landing, jump, n, rest }) in skips {
        let is_beyond = |it| cfg.predecessors[next].len() == 1 && dominators.dominates(next, it);
        let follows_edge = |user: Instruction<'_>, index| match user.as_phi() {
            Some(phi) => {
                let source = cfg.number_of(phi.source(index).first());
                source == block && user.block() == cfg.blocks[next] || is_beyond(source)
            }
            None => is_beyond(cfg.number_of(user)),
        };
        let terms = landing.operands().map(|it| if it == jump.value() { n } else { it });
        let full = Builder::after(landing).copy(landing, &terms.collect::<Vec<_>>());
        // The test itself then needs no minimum, so the bound on the next index can be seen.
        let branch = cfg.blocks[block].branch().expect("it has a condition");
        let builder = Builder::before(branch.instruction());
        let test = substituted(branch.condition(), [landing.value(), full.value()], 2, builder);
        let falls_short = cfg.successors[block][0] != next;
        let falls_short = test.module().integer(test.ty(), falls_short.into());
        let is_full = builder.icmp(Predicate::Ult, [n, rest]);
        branch.set_condition(builder.select(is_full, [test, falls_short.value()]));
        for (old, new) in [(landing, full.value()), (jump, n)] {
            for user in old.users() {
                let uses = (0..).zip(user.operands()).filter(|it| it.1 == old.value());
                let uses: Vec<_> = uses.filter(|it| follows_edge(user, it.0)).collect();
                uses.into_iter().for_each(|(index, _)| user.set_operand(index, new));
            }
        }
    }
    true
}

/// A copy of `value` in which `old`, at most `depth` operands down, is `new`.
fn substituted<'m>(
    value: Value<'m>,
    [old, new]: [Value<'m>; 2],
    depth: u32,
    builder: Builder<'m>,
) -> Value<'m> {
    let is_on_the_way =
        |it: &Instruction<'m>| it.is(Opcode::ICmp) || operation_name(*it) == Some("umax");
    match value.as_instruction().filter(|it| depth > 0 && is_on_the_way(it)) {
        _ if value == old => new,
        Some(original) => {
            let operands =
                original.operands().map(|it| substituted(it, [old, new], depth - 1, builder));
            builder.copy(original, &operands.collect::<Vec<_>>()).value()
        }
        None => value,
    }
}

impl<'m> Skip<'m> {
    /// The one that lands at or under `below`.
    fn of(below: Value<'m>, len: Value<'m>) -> Option<Self> {
        let below = below.as_instruction()?;
        if operation_name(below)? == "umax" {
            return (0..2)
                .find_map(|it| Self::of(below.operand(it).as_op(Opcode::Add)?.value(), len));
        }
        let landing = below.as_op(Opcode::Add)?;
        let orders =
            |it: Instruction<'m>| [[0, 1], [1, 0]].map(|order| order.map(|at| it.operand(at)));
        orders(landing).into_iter().find_map(|[jump, at]| {
            let jump = jump.as_instruction().filter(|it| operation_name(*it) == Some("umin"))?;
            let is_rest =
                |it: Value<'m>| it.as_op(Opcode::Sub).is_some_and(|it| it.operands().eq([len, at]));
            let [n, rest] = orders(jump).into_iter().find(|[_, rest]| is_rest(*rest))?;
            Some(Self { landing, jump, n, rest })
        })
    }
}
