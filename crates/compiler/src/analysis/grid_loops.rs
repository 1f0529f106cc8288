//! Loops that stride by the grid's size. Most launches have a thread for each element, so those run once.

use super::checks::bound;
use super::cycles::Cycle;
use super::intervals::Intervals;
use super::intrinsics::{is_integer_arithmetic, llvm_name};
use crate::llvm::{Block, Branch, Instruction, Opcode, Value};

/// One that ends when its index, after a step of some multiple of the grid's size, reaches `len`.
pub(crate) struct GridLoop<'m> {
    pub(crate) header: Block<'m>,
    pub(crate) latch: Branch<'m>,
    pub(crate) repeats_if: bool,
    pub(crate) step: Value<'m>,
    pub(crate) len: Value<'m>,
}

impl<'m> GridLoop<'m> {
    /// Its `len` is one of `sizes`.
    pub(crate) fn of(
        cycle: &Cycle<'m>,
        sizes: &[Value<'m>],
        intervals: &Intervals<'m>,
    ) -> Option<Self> {
        let latch = cycle.latch.branch()?;
        let repeats_if = cycle.latch.successors().next() == Some(cycle.header);
        let [next, len] = bound(latch.condition().as_instruction()?, repeats_if)?;
        let sum = next.as_op(Opcode::Add).filter(|_| sizes.contains(&len))?;
        let step = grid_step(sum)?;
        // Then the sum does not wrap, and is at least the step.
        let is_natural = (0..2).all(|it| intervals.of_operand(sum, it).low >= 0);
        is_natural.then_some(Self { header: cycle.header, latch, repeats_if, step, len })
    }
}

/// Whether any of a loop's variables steps by a multiple of the grid's size.
pub(crate) fn strides_by_grid(cycle: &Cycle<'_>) -> bool {
    let variables = cycle.header.instructions().map_while(|it| cycle.as_variable(it.value()));
    variables.filter_map(|[_, next]| next.as_op(Opcode::Add)).any(|sum| grid_step(sum).is_some())
}

fn grid_step(sum: Instruction<'_>) -> Option<Value<'_>> {
    sum.operands().find(|it| shape_registers(*it, 6) == Some(true))
}

/// If a value follows from the launch's shape alone, whether the grid's size has a part in it.
fn shape_registers(value: Value<'_>, depth: u32) -> Option<bool> {
    if value.as_integer().is_some() {
        return Some(false);
    }
    let instruction = value.as_instruction()?;
    match llvm_name(instruction).as_deref() {
        Some("nvvm.read.ptx.sreg.nctaid") => Some(true),
        Some("nvvm.read.ptx.sreg.ntid") => Some(false),
        None if is_integer_arithmetic(instruction) => instruction
            .operands()
            .try_fold(false, |any, it| Some(any | shape_registers(it, depth.checked_sub(1)?)?)),
        _ => None,
    }
}
