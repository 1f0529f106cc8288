//! Ends a loop over a slice's elements by a 32-bit count, where its length provably fits.
//!
//! An iterator compares its address with the end's. The back end makes a 64-bit count of that.

use crate::analysis::cycles::Cycle;
use crate::analysis::interval::Interval;
use crate::analysis::intervals::Intervals;
use crate::error::Error;
use crate::llvm::{Builder, Instruction, Opcode, Predicate, Value};
use crate::lower::code::Code;
use crate::lower::rewriter::Rewriter;

/// The most GEPs that are followed from an address.
const MAX_STEPS: usize = 4;

/// A number of bytes or of elements: a constant, and multiples of 64-bit integers.
#[derive(Default)]
struct Sum<'m> {
    constant: i128,
    terms: Vec<(Value<'m>, i128)>,
}

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let mut rewriter = code.rewriter();
    for function in rewriter.module.definitions() {
        if !function.instructions().any(compares_addresses) {
            continue;
        }
        let (cycles, mut intervals, mut walks) = (Cycle::all(function), None, Vec::new());
        for cycle in &cycles {
            let tests =
                cycle.spine.iter().filter_map(|it| it.branch()?.condition().as_instruction());
            for test in
                tests.filter(|it| compares_addresses(*it) && cycle.varying(it.value()).is_some())
            {
                let Some(count) = turns_until(cycle, test) else { continue };
                let intervals = intervals.get_or_insert_with(|| Intervals::of(function));
                if count.fits(intervals, intervals.cfg.number_of(cycle.header.first())) {
                    walks.push((cycle, test, count));
                    break;
                }
            }
        }
        walks
            .into_iter()
            .for_each(|(cycle, test, count)| count_down(&mut rewriter, cycle, test, &count));
    }
    Ok(())
}

fn compares_addresses(test: Instruction<'_>) -> bool {
    matches!(test.predicate(), Some(Predicate::Eq | Predicate::Ne))
        && test.operand(0).ty().address_space() == Some(0)
}

/// How many iterations come before the one in which the two addresses are equal, which leaves the loop.
fn turns_until<'m>(cycle: &Cycle<'m>, test: Instruction<'m>) -> Option<Sum<'m>> {
    let if_equal = usize::from(test.predicate()? == Predicate::Ne);
    let exit = cycle
        .spine
        .iter()
        .find(|it| it.branch().is_some_and(|it| it.condition() == test.value()))?;
    let mut sides = [0, 1].map(|it| test.operand(it));
    sides.sort_by_key(|it| cycle.varying(*it).is_none());
    let [walker, end] = sides;
    if cycle.blocks.contains(&exit.successors().nth(if_equal)?) || cycle.varying(end).is_some() {
        return None;
    }
    let variable = walker.as_instruction()?.as_element().map_or(walker, |(base, ..)| base);
    let [first, next] = cycle.as_variable(variable)?;
    let (base, count, size) = next.as_instruction()?.as_element()?;
    // `next` may stay where it is at the end, which only the exit sees.
    let choice = count.as_op(Opcode::Select).filter(|it| it.operand(0) == test.value());
    let count = choice.map_or(count, |it| it.operand(2 - if_equal as u32));
    let step = count.as_integer()?.checked_mul(size).filter(|it| (1..1 << 24).contains(it))?;
    if base != variable || walker != variable && (walker != next || choice.is_some()) {
        return None;
    }
    let step = i128::from(step);
    let mut bytes = Sum { constant: if walker == next { -step } else { 0 }, terms: Vec::new() };
    (bytes.add_address(end, 1) == bytes.add_address(first, -1)).then(|| bytes.over(step))?
}

impl<'m> Sum<'m> {
    /// Adds an address's offset, and returns what that is from.
    fn add_address(&mut self, mut address: Value<'m>, sign: i128) -> Value<'m> {
        for _ in 0..MAX_STEPS {
            let element = address.as_instruction().and_then(Instruction::as_element);
            let Some((base, index, size)) =
                element.filter(|it| it.1.ty().bits() == Some(64) && it.2 < 1 << 24)
            else {
                break;
            };
            let product = index.as_instruction().and_then(|it| {
                let constant = it.operands().nth(1)?.as_integer().filter(|it| *it < 1 << 24)?;
                match it.opcode() {
                    Opcode::Mul => Some((it.operand(0), constant)),
                    Opcode::Shl if constant < 24 => Some((it.operand(0), 1 << constant)),
                    _ => None,
                }
            });
            let (term, factor) = product.unwrap_or((index, 1));
            let scale = sign * i128::from(size * factor);
            match (term.as_integer(), self.terms.iter_mut().find(|it| it.0 == term)) {
                (Some(constant), _) => self.constant += scale * i128::from(constant.cast_signed()),
                (None, Some(same)) => same.1 += scale,
                (None, None) => self.terms.push((term, scale)),
            }
            address = base;
        }
        address
    }

    fn over(mut self, divisor: i128) -> Option<Self> {
        self.terms.retain(|it| it.1 != 0);
        let numbers = self.terms.iter_mut().map(|it| &mut it.1).chain([&mut self.constant]);
        for number in numbers {
            *number = (*number % divisor == 0).then_some(*number / divisor)?;
        }
        Some(self)
    }

    /// Whether it is a `u32` in this block. Only a length, or the end of a range less its start, is tried.
    fn fits(&self, intervals: &Intervals<'m>, block: usize) -> bool {
        let (end, start) = match self.terms[..] {
            [(end, 1)] => (end, None),
            [(end, 1), (start, -1)] => (end, Some(start)),
            _ => return false,
        };
        let is_word = |it| intervals.at(it, block).is_within(Interval::U32);
        let is_ordered = match (start, self.constant) {
            (None, 0) => true,
            (None, -1) => {
                intervals.are_unequal([end, end.module().integer(end.ty(), 0).value()], block)
            }
            (Some(start), 0) => intervals.are_ordered([start, end], block),
            (Some(start), -1) => {
                intervals.are_ordered([start, end], block)
                    && intervals.are_unequal([start, end], block)
            }
            _ => false,
        };
        is_ordered && is_word(end)
    }
}

fn count_down<'m>(
    rewriter: &mut Rewriter<'m>,
    cycle: &Cycle<'m>,
    test: Instruction<'m>,
    count: &Sum<'m>,
) {
    let (module, ahead) = (rewriter.module, Builder::before(cycle.entry.terminator()));
    let word = module.context().integer_type(32);
    let first = count.terms.iter().fold(
        module.integer(word, count.constant as u32 as u64).value(),
        |sum, (term, scale)| {
            let body = format!("%term = mul i32 %b, {scale}\n%r = add i32 %a, %term");
            rewriter.insert(ahead, word, &[sum, ahead.trunc(*term, 32)], &body).value()
        },
    );
    let left = Builder::before(cycle.header.first()).phi([(cycle.entry, first)]);
    let latch = Builder::before(cycle.latch.terminator());
    left.add_incoming(
        cycle.latch,
        rewriter.insert(latch, word, &[left.value()], "%r = add i32 %a, -1").value(),
    );
    let predicate = test.predicate().expect("it is a comparison");
    test.replace_with(
        Builder::before(test).icmp(predicate, [left.value(), module.integer(word, 0).value()]),
    );
}
