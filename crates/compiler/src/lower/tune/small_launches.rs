//! Gives a kernel a second body for the usual launch, in which its indices fit in 32 bits.
//!
//! A slice may have more than 2³² elements or start at an odd address, and a grid may be smaller than its work,
//! but seldom is any of that so. One test at the start picks the body. `narrow_indices` then learns from that
//! test, the back end joins neighbouring accesses, and a loop that strides by the grid's size runs once. Both
//! bodies compute the same; the cost is code and build time, so a kernel gets two only where that would save much.

use std::collections::HashMap;

use crate::analysis::alignments::{Alignments, WIDEST_ACCESS};
use crate::analysis::checks::Check;
use crate::analysis::cycles::Cycle;
use crate::analysis::grid_loops::GridLoop;
use crate::analysis::interval::Interval;
use crate::analysis::intervals::Intervals;
use crate::analysis::loops::Loops;
use crate::analysis::narrowing;
use crate::analysis::sizes::{self, prologue};
use crate::error::Error;
use crate::llvm::{Builder, Function, Instruction, Opcode, Predicate, Value};
use crate::lower::code::Code;

/// Each size is below this. It leaves room for sums of a few.
const SMALL: u64 = 1 << 30;
/// A size that is a factor, such as an image's width, is below this where more products then fit.
const SMALL_FACTOR: u64 = 1 << 15;
/// A block's index is below this, so that a thread's fits in 32 bits.
const FEW_BLOCKS: u64 = 1 << 22;
const MAX_INSTRUCTIONS: usize = 2500;
/// How often a loop is taken to go round.
const TURNS: u64 = 8;
/// The least share of a kernel's work, and the fewest instructions, that a second body must save.
const MIN_PERCENT: u64 = 12;
const MIN_SAVED: u64 = 32;
/// What a load or a store costs, in instructions.
const ACCESS_COST: u64 = 8;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    code.inline_snippets()?;
    let mut names = Vec::new();
    for (kernel, entry) in code.entries() {
        let sizes = sizes::of(kernel, entry);
        if sizes.is_empty() || entry.instructions().count() > MAX_INSTRUCTIONS {
            continue;
        }
        let (factors, intervals) = suppose_small(entry, &sizes);
        let loops = Cycle::all(entry).into_iter();
        let loops: Vec<_> = loops.filter_map(|it| GridLoop::of(&it, &sizes, &intervals)).collect();
        let alignments = Alignments::of(kernel, entry);
        if pays(entry, &intervals, &loops, &alignments.joined) {
            split(entry, &sizes, &factors, &loops, &alignments);
            names.push(entry.name());
        }
    }
    code.run_llvm_on("simplifycfg,instsimplify,early-cse", &names)
}

/// The intervals in a small launch, and the sizes that must be small factors for those to hold.
fn suppose_small<'m>(entry: Function<'m>, sizes: &[Value<'m>]) -> (Vec<Value<'m>>, Intervals<'m>) {
    let suppose = |factors: Vec<Value<'m>>| {
        let limits = block_indices(entry).into_iter().map(|it| (it.value(), FEW_BLOCKS));
        let limit = |size| if factors.contains(&size) { SMALL_FACTOR } else { SMALL };
        let limits = limits.chain(sizes.iter().map(|it| (*it, limit(*it))));
        let small =
            limits.map(|(value, end)| (value, Interval::up_to(i128::from(end) - 1))).collect();
        (factors, Intervals::supposing(entry, &small))
    };
    let factors_of = |products: &[Instruction<'m>]| {
        let is_factor =
            |size: &Value<'m>| products.iter().any(|it| it.operands().any(|it| it == *size));
        Vec::from_iter(sizes.iter().copied().filter(is_factor))
    };
    let plain = suppose(Vec::new());
    let products = plain.1.instructions().filter(|it| it.is(Opcode::Mul));
    let mut gained: Vec<_> = products.filter(|it| narrowing::of(*it, &plain.1).is_none()).collect();
    // A factor whose products stay wide is not limited, as more launches are then small.
    loop {
        let factors = factors_of(&gained);
        if factors.is_empty() {
            return plain;
        }
        let tight = suppose(factors);
        gained.retain(|it| narrowing::of(*it, &tight.1).is_some());
        if factors_of(&gained) == tight.0 {
            return tight;
        }
    }
}

fn block_indices(entry: Function<'_>) -> Vec<Instruction<'_>> {
    let calls = entry.module().calls_of("llvm.nvvm.read.ptx.sreg.ctaid.x").into_iter();
    calls.map(|call| call.instruction()).filter(|call| call.function() == entry).collect()
}

fn pays<'m>(
    entry: Function<'m>,
    small: &Intervals<'m>,
    grid_loops: &[GridLoop<'m>],
    joined: &[Instruction<'m>],
) -> bool {
    let cfg = &small.cfg;
    let (once, repeating): (Vec<_>, Vec<_>) = Loops::of(cfg, &small.dominators)
        .0
        .into_iter()
        .partition(|found| grid_loops.iter().any(|it| it.header == cfg.blocks[found.header]));
    let depth = |block: usize| repeating.iter().filter(|it| it.holds[block]).count();

    // With a check, the assembler takes no value in a nest of loops to be the same for a whole warp, and
    // spends two `R2UR`s on each load there.
    let is_nested = |block: usize| depth(block) > 0 && once.iter().any(|it| it.holds[block]);
    let loads = |block: usize| cfg.blocks[block].instructions().any(|it| it.is(Opcode::Load));
    if (0..cfg.blocks.len()).any(|it| is_nested(it) && loads(it))
        && (0..cfg.blocks.len()).any(|it| Check::at(cfg, it).is_some())
    {
        return true;
    }

    let turns = |it: Instruction<'m>| TURNS.pow(depth(cfg.number_of(it)).min(3) as u32);
    let is_free = |it: &Instruction<'m>| {
        matches!(it.opcode(), Opcode::Phi | Opcode::ZExt | Opcode::Trunc | Opcode::Freeze)
    };
    let work: Vec<_> = small.instructions().filter(|it| !is_free(it)).collect();
    let least: u64 = work.iter().copied().map(turns).sum();
    let is_enough = |narrowed: &[Instruction<'m>]| {
        let saved = narrowed.iter().map(|it| turns(*it) * cost_of_width(*it));
        let saved: u64 = saved.chain(joined.iter().map(|it| turns(*it) * ACCESS_COST)).sum();
        saved >= MIN_SAVED && 100 * saved >= MIN_PERCENT * (least + saved)
    };
    let mut narrowed = work.clone();
    narrowed.retain(|it| narrowing::of(*it, small).is_some());
    is_enough(&narrowed) && {
        let general = Intervals::of(entry);
        narrowed.retain(|it| narrowing::of(*it, &general).is_none());
        is_enough(&narrowed)
    }
}

/// How many more machine instructions it takes in 64 bits than in 32.
fn cost_of_width(instruction: Instruction<'_>) -> u64 {
    match instruction.opcode() {
        Opcode::UDiv | Opcode::URem => 10,
        Opcode::Mul | Opcode::Call | Opcode::UiToFp | Opcode::SiToFp => 3,
        _ => 1,
    }
}

/// The old body stays for small launches, and a copy serves the rest.
fn split<'m>(
    entry: Function<'m>,
    sizes: &[Value<'m>],
    factors: &[Value<'m>],
    grid_loops: &[GridLoop<'m>],
    alignments: &Alignments<'m>,
) {
    let (module, blocks): (_, Vec<_>) = (entry.module(), entry.blocks().collect());
    let mut shared: Vec<_> = prologue(entry).filter(|it| !it.is(Opcode::Alloca)).collect();
    let slots = blocks[0]
        .instructions()
        .filter(|it| it.is(Opcode::Alloca) && it.allocated_bytes().is_some());
    shared.splice(..0, slots);
    let builder = entry.prepend_block();
    shared.into_iter().for_each(|instruction| builder.move_here(instruction));

    // A field may be padding, which no branch may depend on.
    let frozen = |size: Value<'m>| {
        size.as_instruction().map_or(size, |it| Builder::after(it).freeze_for_users(it))
    };
    let tested: HashMap<_, _> = sizes.iter().map(|it| (*it, frozen(*it))).collect();
    let any = sizes.iter().map(|it| tested[it]).reduce(|a, b| builder.or([a, b]));
    let any = any.expect("there are sizes");
    let mut is_small = builder.icmp(Predicate::Ult, [any, module.integer(any.ty(), SMALL).value()]);
    let truth = |it: bool| module.integer(is_small.ty(), it.into()).value();
    let truths = [truth(false), truth(true)];
    if let Some(any) = factors.iter().map(|it| tested[it]).reduce(|a, b| builder.or([a, b])) {
        let limit = module.integer(any.ty(), SMALL_FACTOR).value();
        is_small =
            builder.select(is_small, [builder.icmp(Predicate::Ult, [any, limit]), truths[0]]);
    }
    let starts = alignments.starts.iter().map(|it| builder.address_bits(*it, WIDEST_ACCESS - 1));
    if let Some(any) = starts.reduce(|a, b| builder.or([a, b])) {
        let is_aligned = builder.icmp(Predicate::Eq, [any, module.integer(any.ty(), 0).value()]);
        is_small = builder.select(is_small, [is_aligned, truths[0]]);
    }
    if let [first, others @ ..] = &block_indices(entry)[..] {
        builder.move_here(*first);
        others.iter().for_each(|other| other.replace_with(first.value()));
        let limit = module.integer(first.ty(), FEW_BLOCKS).value();
        let is_early = builder.icmp(Predicate::Ult, [first.value(), limit]);
        is_small = builder.select(is_small, [is_early, truths[0]]);
    }
    for GridLoop { step, len, .. } in grid_loops {
        let covers = builder.icmp(Predicate::Uge, [recompute(*step, builder), tested[len]]);
        is_small = builder.select(is_small, [builder.freeze(covers), truths[0]]);
    }
    builder.branch(is_small, [blocks[0], entry.copy_blocks(&blocks)[0]]);
    for GridLoop { latch, repeats_if, .. } in grid_loops {
        latch.set_condition(truths[usize::from(!repeats_if)]);
    }
    alignments.raised.iter().for_each(|(access, bytes)| access.raise_alignment(*bytes));
}

fn recompute<'m>(value: Value<'m>, builder: Builder<'m>) -> Value<'m> {
    value.as_instruction().map_or(value, |original| {
        let operands: Vec<_> = original.operands().map(|it| recompute(it, builder)).collect();
        builder.copy(original, &operands).value()
    })
}
