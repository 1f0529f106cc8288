//! Bounds a product that undoes a division, as `(index / width + 1) * width` does.
//!
//! That is at most `index + width`, where its factors' own intervals allow `index * width`.

use super::interval::Interval;
use super::intrinsics::operation_name;
use crate::llvm::{Instruction, Opcode, Value};

/// How far into a factor to look.
const DEPTH: u32 = 4;

type At<'a, 'm> = &'a dyn Fn(Value<'m>) -> Interval;

/// `at` gives a value's interval where the product is.
pub(super) fn of<'m>(product: Instruction<'m>, at: At<'_, 'm>) -> Option<Interval> {
    product.ty().bits().filter(|bits| *bits == 64)?;
    let orders = [[0, 1], [1, 0]].map(|order| order.map(|index| product.operand(index)));
    let usable = orders.into_iter().filter(|[_, scale]| {
        scale.as_constant().is_none() && at(*scale).is_within(Interval::up_to(Interval::I32.high))
    });
    usable.filter_map(|[factor, scale]| scaled(factor, scale, at, DEPTH)).reduce(Interval::meet)
}

/// Of `factor * scale`. Only words count as factors, so that no sum or product here wraps.
fn scaled<'m>(factor: Value<'m>, scale: Value<'m>, at: At<'_, 'm>, depth: u32) -> Option<Interval> {
    let own = at(factor);
    if !own.is_within(Interval::I32.hull(Interval::U32)) {
        return None;
    }
    let closer = factor.as_instruction().filter(|_| depth > 0).and_then(|whole| {
        let part = |index| scaled(whole.operand(index), scale, at, depth - 1);
        let is_natural = |index| at(whole.operand(index)).low >= 0;
        match operation_name(whole) {
            Some("udiv") if whole.operand(1) == scale && is_natural(0) => {
                Some(Interval::up_to(at(whole.operand(0)).high))
            }
            Some(name @ "add") => Some(Interval::after(name, [part(0)?, part(1)?], 64)),
            Some(name @ ("umin" | "umax" | "usub.sat" | "uadd.sat"))
                if is_natural(0) && is_natural(1) =>
            {
                Some(Interval::after(name, [part(0)?, part(1)?], 64))
            }
            None if whole.is(Opcode::Select) => Some(part(1)?.hull(part(2)?)),
            _ => None,
        }
    });
    Some(closer.into_iter().fold(Interval::after("mul", [own, at(scale)], 64), Interval::meet))
}
