//! Loads the next tile while a loop works on this one.
//!
//! A tiled loop loads, waits at a barrier, and computes, so the whole block waits for memory at
//! once. A `&[T]` cannot change and has a length, so any element of it may be loaded at any time.
//! The loop's own bounds checks stay where they are.

use std::collections::HashMap;

use cukiln_formats::stage::Kernel;

use crate::analysis::cfg::Cfg;
use crate::analysis::cycles::Cycle;
use crate::analysis::dominators::Dominators;
use crate::analysis::intrinsics::is_barrier;
use crate::analysis::loops::{Loop, Loops};
use crate::analysis::slices::{Slice, Slices};
use crate::error::Error;
use crate::llvm::{Access, Builder, Function, Instruction, Opcode, Value};
use crate::lower::code::Code;

/// The most registers for what is read ahead, which stay in use for a whole iteration.
const MAX_REGISTERS: u64 = 8;
/// How many instructions must follow the barrier for each load, to pay for computing its address
/// a second time and for guarding it.
const WORK_PER_LOAD: usize = 16;
/// The most instructions that one address may take.
const MAX_STEPS: usize = 24;

const WITHIN: &str = "cukiln.within";

/// Gives `wanted` if that is an aligned address in the slice, and else one that is safe to load.
/// `wanted` may be poison where the loop ends before it gets there.
const WITHIN_IR: &str = "
@cukiln.nowhere = private addrspace(1) constant [16 x i8] zeroinitializer, align 16
define ptr addrspace(1) @cukiln.within(ptr %wanted, ptr %start, i64 %len, i64 %size, i64 %mask) alwaysinline {
  %number = ptrtoint ptr %wanted to i64
  %frozen = freeze i64 %number
  %aligned = and i64 %frozen, %mask
  %first = ptrtoint ptr %start to i64
  %offset = sub i64 %aligned, %first
  %bytes = mul i64 %len, %size
  %inside = icmp ult i64 %offset, %bytes
  %generic = inttoptr i64 %aligned to ptr
  %global = addrspacecast ptr %generic to ptr addrspace(1)
  %safe = select i1 %inside, ptr addrspace(1) %global, ptr addrspace(1) @cukiln.nowhere
  ret ptr addrspace(1) %safe
}";

/// A loop in which each iteration passes a barrier.
struct TileLoop<'m> {
    cycle: Cycle<'m>,
    barrier: Instruction<'m>,
    /// The instructions of an iteration before that barrier.
    early: Vec<Instruction<'m>>,
    /// How many follow it; `usize::MAX` if they include a loop.
    work: usize,
}

/// The iteration for which an address is computed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Iteration {
    First,
    Current,
    Next,
}

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let has_loads = |&(kernel, entry): &(&Kernel, Function<'_>)| {
        let slices = Slices::of(entry, kernel);
        !tile_loops(entry, &slices).is_empty()
    };
    let tiled: Vec<_> = code.entries().filter(has_loads).map(|(kernel, _)| kernel).collect();
    if tiled.is_empty() {
        return Ok(());
    }
    // Adjacent loads become vectors first. Once each has a guarded address of its own, the back end
    // could no longer tell that they adjoin.
    code.module.run_on("load-store-vectorizer", Some(&code.machine), |module| {
        tiled.iter().filter_map(|kernel| module.function(&kernel.entry)).collect()
    })?;
    code.module.link_helpers(WITHIN_IR)?;
    let within = code.module.function(WITHIN).expect("it was just linked");
    for (kernel, entry) in code.entries().filter(|(kernel, _)| tiled.contains(kernel)) {
        let slices = Slices::of(entry, kernel);
        tile_loops(entry, &slices).iter().for_each(|tiles| tiles.read_ahead(&slices, within));
    }
    Ok(())
}

/// Each with its first barrier that has loads before it. A phase of shared memory starts with one that
/// has none.
fn tile_loops<'m>(function: Function<'m>, slices: &Slices<'m>) -> Vec<TileLoop<'m>> {
    let barriers: Vec<_> = function.instructions().filter(|it| is_barrier(*it)).collect();
    if barriers.is_empty() {
        return Vec::new();
    }
    let cfg = Cfg::of(function);
    let dominators = Dominators::of(&cfg);
    let (loops, mut tiled) = (Loops::of(&cfg, &dominators), Vec::<TileLoop<'_>>::new());
    for barrier in barriers {
        let is_new =
            |found: &&Loop| tiled.iter().all(|it| it.cycle.header != cfg.blocks[found.header]);
        if let Some(found) = loops.innermost(cfg.number_of(barrier)).filter(is_new) {
            let tiles = TileLoop::new(&cfg, &dominators, &loops, found, barrier);
            tiled.extend(tiles.filter(|tiles| !tiles.loads(slices).is_empty()));
        }
    }
    tiled
}

impl<'m> TileLoop<'m> {
    fn new(
        cfg: &Cfg<'m>,
        dominators: &Dominators,
        Loops(all): &Loops,
        found: &Loop,
        barrier: Instruction<'m>,
    ) -> Option<Self> {
        let (&Loop { header, ref latches, ref holds }, at) = (found, cfg.number_of(barrier));
        let cycle = Cycle::new(cfg, dominators, found)?;
        let is_early = |block: usize| !dominators.dominates(at, block);
        if is_early(latches[0]) {
            return None;
        }
        let body: Vec<_> = (0..holds.len()).filter(|block| holds[*block]).collect();
        let instructions = |block: &usize| cfg.blocks[*block].instructions();
        let early = body.iter().filter(|block| is_early(**block)).flat_map(instructions);
        let early: Vec<_> =
            early.chain(instructions(&at).take_while(|it| *it != barrier)).collect();
        let has_inner_loop =
            all.iter().any(|it| it.header != header && holds[it.header] && !is_early(it.header));
        let late = body.iter().flat_map(instructions).count() - early.len();
        Some(Self { cycle, barrier, early, work: if has_inner_loop { usize::MAX } else { late } })
    }

    /// The loads from a slice before the barrier. There are none unless all can be made early, as
    /// the block would still wait for the one that is left.
    fn loads(&self, slices: &Slices<'m>) -> Vec<(Access<'m>, Slice<'m>)> {
        let loads = self.early.iter().filter_map(|instruction| slices.read_by(*instruction));
        let movable = loads.map(|(load, slices)| {
            let is_known = self.can_compute(load.address(), Iteration::Next, &mut 0);
            (is_known && slices.len() == 1).then(|| (load, slices[0]))
        });
        movable.collect::<Option<_>>().unwrap_or_default()
    }

    fn read_ahead(&self, slices: &Slices<'m>, within: Function<'m>) {
        let loads = self.loads(slices);
        let size = |load: Access<'m>| load.module().size_of(load.ty());
        // A load that is no larger than its alignment lies wholly in the slice if its address does.
        let stays_inside = |&(load, slice): &(Access<'m>, Slice<'m>)| {
            size(load) <= u64::from(load.alignment().min(slice.element.align).min(16))
        };
        let registers: u64 = loads.iter().map(|(load, _)| size(*load).div_ceil(4)).sum();
        let pays = registers <= MAX_REGISTERS && self.work >= WORK_PER_LOAD * loads.len();
        if pays && loads.iter().all(stays_inside) {
            for (load, slice) in loads {
                self.load_ahead(load, size(load).next_power_of_two(), slice, within);
            }
        }
    }

    /// Whether a value follows from the header's phis by arithmetic that cannot fault.
    fn can_compute(&self, value: Value<'m>, when: Iteration, steps: &mut usize) -> bool {
        match (self.cycle.as_variable(value), self.cycle.varying(value)) {
            (Some([_, next]), _) if when == Iteration::Next => {
                self.can_compute(next, Iteration::Current, steps)
            }
            (None, Some(step)) => {
                *steps += 1;
                *steps <= MAX_STEPS
                    && (step.opcode().is_integer_arithmetic() || step.is(Opcode::GetElementPtr))
                    && step.operands().all(|operand| self.can_compute(operand, when, steps))
            }
            _ => true,
        }
    }

    /// Computes again a value that [`Self::can_compute`] accepts.
    fn compute(
        &self,
        value: Value<'m>,
        when: Iteration,
        builder: Builder<'m>,
        done: &mut HashMap<(Value<'m>, Iteration), Value<'m>>,
    ) -> Value<'m> {
        if let Some(known) = done.get(&(value, when)) {
            return *known;
        }
        let result = match (self.cycle.as_variable(value), when, self.cycle.varying(value)) {
            (Some([first, _]), Iteration::First, _) => first,
            (Some([_, next]), Iteration::Next, _) => {
                self.compute(next, Iteration::Current, builder, done)
            }
            (None, _, Some(step)) => {
                let operands = step.operands().map(|it| self.compute(it, when, builder, done));
                builder.copy(step, &operands.collect::<Vec<_>>()).value()
            }
            _ => value,
        };
        done.insert((value, when), result);
        result
    }

    /// Replaces a load with one before the loop, and one for the next iteration at the barrier.
    fn load_ahead(&self, load: Access<'m>, align: u64, slice: Slice<'m>, within: Function<'m>) {
        let [size, mask] = [slice.element.size.into(), !(align - 1)]
            .map(|number| load.module().integer(slice.len.ty(), number).value());
        let load_for = |when, place| {
            let builder = Builder::before(place);
            let wanted = self.compute(load.address(), when, builder, &mut HashMap::new());
            let safe = builder.call(within, &[wanted, slice.start, slice.len, size, mask]);
            let early = builder.load(load.ty(), safe.value(), align as u32);
            early.mark_invariant();
            early.value()
        };
        let first = (self.cycle.entry, load_for(Iteration::First, self.cycle.entry.terminator()));
        let next = (self.cycle.latch, load_for(Iteration::Next, self.barrier));
        load.redirect_uses(Builder::before(self.cycle.header.first()).phi([first, next]).value());
    }
}
