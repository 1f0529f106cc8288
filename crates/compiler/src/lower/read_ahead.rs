//! Loads the next tile while a loop works on this one.
//!
//! A tiled loop loads, waits at a barrier, and computes, so the whole block waits for memory at
//! once. A `&[T]` cannot change and has a length, so any element of it may be loaded at any time.
//! The loop's own bounds checks stay where they are.

use std::collections::HashMap;

use super::loads::{Slice, slices_of};
use crate::Error;
use crate::cfg::{Cfg, Loop, flood};
use crate::llvm::{Block, Kind, Linkage, Machine, Module, Opcode, Value};
use crate::symbol::BARRIER;

/// What is read ahead stays in registers for the whole of an iteration.
const MAX_REGISTERS: u64 = 8;
/// The instructions after the barrier that pay for one load's second address and its guard.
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

/// A loop with one way in and one way round, on which lies a barrier.
struct TileLoop {
    before: Block,
    header: Block,
    latch: Block,
    body: Vec<Block>,
    barrier: Value,
    /// The instructions of an iteration before that barrier.
    early: Vec<Value>,
    /// How many follow it; many if they include a loop.
    work: usize,
}

/// The iteration for which an address is computed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Iteration {
    First,
    Current,
    Next,
}

/// The caller is to inline what this adds.
pub(super) fn apply(
    module: &Module<'_>,
    machine: &Machine,
    entry: Value,
    slices: &[Slice],
) -> Result<(), Error> {
    let has_loads = |tiles: &TileLoop| !tiles.loads(slices).is_empty();
    if !tile_loops(entry).iter().any(has_loads) {
        return Ok(());
    }
    // The back end could no longer tell that the parts of a vector adjoin.
    module.run_on(Some(entry), "load-store-vectorizer", Some(machine))?;
    for tiles in tile_loops(entry) {
        let loads = tiles.loads(slices);
        let size = |load: Value| module.size_of(load.ty());
        // Then an aligned address in the slice is a whole load within it.
        let stays_inside = |&(load, slice): &(Value, Slice)| {
            size(load) <= u64::from(load.alignment().min(slice.element.align).min(16))
        };
        let registers: u64 = loads.iter().map(|(load, _)| size(*load).div_ceil(4)).sum();
        if !loads.iter().all(stays_inside)
            || registers > MAX_REGISTERS
            || tiles.work < WORK_PER_LOAD * loads.len()
        {
            continue;
        }
        if module.function(WITHIN).is_none() {
            module.link_text(WITHIN_IR, machine)?;
        }
        let within = module.function(WITHIN).expect("it is linked");
        within.set_linkage(Linkage::INTERNAL);
        for (load, slice) in loads {
            tiles.load_ahead(load, size(load).next_power_of_two(), slice, within);
        }
    }
    Ok(())
}

fn tile_loops(function: Value) -> Vec<TileLoop> {
    let is_barrier =
        |instruction: &Value| instruction.callee().is_some_and(|it| it.name().starts_with(BARRIER));
    let barriers: Vec<_> = function.instructions().filter(is_barrier).collect();
    if barriers.is_empty() {
        return Vec::new();
    }
    let cfg = Cfg::of(function);
    let (loops, mut tiled) = (cfg.loops(), Vec::<TileLoop>::new());
    for barrier in barriers {
        let at = cfg.number_of(barrier);
        let innermost = loops.iter().find(|found| found.holds[at]);
        let is_new = |found: &&Loop| tiled.iter().all(|it| it.header != cfg.blocks[found.header]);
        if let Some(found) = innermost.filter(is_new) {
            tiled.extend(TileLoop::new(&cfg, &loops, found, barrier));
        }
    }
    tiled
}

impl TileLoop {
    fn new(cfg: &Cfg, all: &[Loop], found: &Loop, barrier: Value) -> Option<Self> {
        let (&Loop { header, ref latches, ref holds }, at) = (found, cfg.number_of(barrier));
        let (&[latch], &[one, other]) = (&latches[..], &cfg.predecessors[header][..]) else {
            return None;
        };
        let is_early = flood(&cfg.successors, [header], Some(at));
        if is_early[latch] {
            return None;
        }
        let body: Vec<_> = (0..holds.len()).filter(|block| holds[*block]).collect();
        let instructions = |block: &usize| cfg.blocks[*block].instructions();
        let early = body.iter().filter(|block| is_early[**block]).flat_map(instructions);
        let early: Vec<_> =
            early.chain(instructions(&at).take_while(|it| *it != barrier)).collect();
        let has_inner_loop =
            all.iter().any(|it| it.header != header && holds[it.header] && !is_early[it.header]);
        let late = body.iter().flat_map(instructions).count() - early.len();
        Some(Self {
            before: cfg.blocks[if one == latch { other } else { one }],
            header: cfg.blocks[header],
            latch: cfg.blocks[latch],
            body: body.iter().map(|block| cfg.blocks[*block]).collect(),
            barrier,
            early,
            work: if has_inner_loop { usize::MAX } else { late },
        })
    }

    /// The loads from a slice before the barrier, unless the block would still wait for one.
    fn loads(&self, slices: &[Slice]) -> Vec<(Value, Slice)> {
        let loads = self.early.iter().filter(|instruction| instruction.is_plain_load());
        let loads = loads.map(|load| (*load, slices_of(*load, slices)));
        let movable = loads.filter(|(_, slices)| !slices.is_empty()).map(|(load, slices)| {
            let is_known = self.can_compute(load.operand(0), Iteration::Next, &mut 0);
            (is_known && slices.len() == 1).then(|| (load, slices[0]))
        });
        movable.collect::<Option<_>>().unwrap_or_default()
    }

    fn varies(&self, value: Value) -> bool {
        value.kind() == Kind::INSTRUCTION && self.body.contains(&value.block())
    }

    /// What a variable of the loop holds in the first iteration and in the next.
    fn as_variable(&self, value: Value) -> Option<[Value; 2]> {
        let is_variable = value.is(Opcode::PHI) && value.block() == self.header;
        is_variable.then(|| Some([value.incoming(self.before)?, value.incoming(self.latch)?]))?
    }

    /// Whether a value follows from the loop's variables by arithmetic that cannot fault.
    fn can_compute(&self, value: Value, when: Iteration, steps: &mut usize) -> bool {
        match self.as_variable(value) {
            Some([_, next]) if when == Iteration::Next => {
                self.can_compute(next, Iteration::Current, steps)
            }
            None if self.varies(value) => {
                *steps += 1;
                *steps <= MAX_STEPS
                    && (value.opcode().is_integer_arithmetic() || value.is(Opcode::ELEMENT_ADDRESS))
                    && value.operands().all(|operand| self.can_compute(operand, when, steps))
            }
            _ => true,
        }
    }

    /// Computes again, before `place`, a value that [`Self::can_compute`] accepts.
    fn compute(
        &self,
        value: Value,
        when: Iteration,
        place: Value,
        done: &mut HashMap<(Value, Iteration), Value>,
    ) -> Value {
        if let Some(known) = done.get(&(value, when)) {
            return *known;
        }
        let result = match (self.as_variable(value), when) {
            (Some([first, _]), Iteration::First) => first,
            (Some([_, next]), Iteration::Next) => {
                self.compute(next, Iteration::Current, place, done)
            }
            (None, _) if self.varies(value) => {
                let operands = value.operands().map(|it| self.compute(it, when, place, done));
                place.insert_clone_before(value, &operands.collect::<Vec<_>>())
            }
            _ => value,
        };
        done.insert((value, when), result);
        result
    }

    /// Replaces a load with one before the loop, and one for the next iteration at the barrier.
    fn load_ahead(&self, load: Value, align: u64, slice: Slice, within: Value) {
        let [size, mask] =
            [slice.element.size.into(), !(align - 1)].map(|it| slice.len.ty().integer(it));
        let load_for = |when, place: Value| {
            let wanted = self.compute(load.operand(0), when, place, &mut HashMap::new());
            let safe =
                place.insert_call_before(within, &[wanted, slice.start, slice.len, size, mask]);
            let early = place.insert_load_before(load.ty(), safe, align as u32);
            early.mark_invariant();
            early
        };
        let first = (self.before, load_for(Iteration::First, self.before.terminator()));
        let next = (self.latch, load_for(Iteration::Next, self.barrier));
        let top = self.header.instructions().next().expect("a block has a terminator");
        load.redirect_uses(top.insert_phi_before([first, next]));
    }
}
