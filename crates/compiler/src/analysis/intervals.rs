//! The interval of each integer of a function, from how it is computed and from the branches before it.
//!
//! Like `ranges`, this trusts no `nuw` flag. It takes `undef` for 0 and `freeze x` for `x`, so a pass that
//! relies on it must make those same choices.

use std::collections::HashMap;

use cukiln_catalog::Intrinsic;

use super::cfg::Cfg;
use super::dominators::Dominators;
use super::interval::Interval;
use super::intrinsics::{catalog_entry, operation_name};
use super::products;
use super::relations::{MAX_PARTS, Relation, Relations, comparisons, condition_of_edge};
use crate::llvm::{Function, Instruction, Kind, Opcode, Value};

/// How often the intervals of loops' variables may grow before they are taken to be anything.
const MAX_ROUNDS: usize = 8;

/// What a loop's variable grows to when it outgrows its interval.
const LOWS: [i128; 2] = [0, Interval::I32.low];
const HIGHS: [i128; 3] = [1 << 30, Interval::I32.high, Interval::U32.high];

type Known<'m> = HashMap<Value<'m>, Interval>;

pub(crate) struct Intervals<'m> {
    pub(crate) cfg: Cfg<'m>,
    pub(crate) dominators: Dominators,
    /// Where each value is defined.
    defined: Known<'m>,
    /// What a branch has shown of a value, with the first block in which that holds.
    shown: HashMap<Value<'m>, Vec<(usize, Interval)>>,
    relations: Relations<'m>,
    /// What each phi may get along back edges.
    carried: Known<'m>,
}

fn width(value: Value<'_>) -> Option<u32> {
    value.ty().bits().filter(|bits| *bits <= 64)
}

impl<'m> Intervals<'m> {
    pub(crate) fn of(function: Function<'m>) -> Self {
        Self::supposing(function, &Known::new())
    }

    /// As they would be if some values were known to lie in these intervals.
    pub(crate) fn supposing(function: Function<'m>, supposed: &Known<'m>) -> Self {
        let cfg = Cfg::of(function);
        let (dominators, [defined, carried]) =
            (Dominators::of(&cfg), [(); 2].map(|()| Known::new()));
        let relations = Relations::of(&cfg);
        let mut intervals =
            Self { cfg, dominators, defined, shown: HashMap::new(), relations, carried };
        for round in 0.. {
            let arriving = intervals.sweep(supposed);
            if !intervals.widen(&arriving, round >= MAX_ROUNDS) {
                // The intervals are now true of every iteration, so what they imply is too, and is tighter.
                if !arriving.is_empty() {
                    intervals.carried = arriving;
                    intervals.sweep(supposed);
                }
                break;
            }
        }
        intervals
    }

    /// Of an integer of up to 64 bits, in a block that its definition dominates.
    pub(crate) fn at(&self, value: Value<'m>, block: usize) -> Interval {
        self.given(value, block, &Known::new())
    }

    /// Of an instruction's operand, where the instruction is.
    pub(crate) fn of_operand(&self, user: Instruction<'m>, index: u32) -> Interval {
        self.at(user.operand(index), self.cfg.number_of(user))
    }

    pub(crate) fn of_result(&self, instruction: Instruction<'m>) -> Interval {
        self.defined[&instruction.value()]
    }

    /// The instructions that can run, each after those that dominate it.
    pub(crate) fn instructions(&self) -> impl Iterator<Item = Instruction<'m>> {
        self.dominators.order().into_iter().flat_map(|block| self.cfg.blocks[block].instructions())
    }

    /// Whether a branch has shown the first to be at most the second, as unsigned.
    pub(crate) fn are_ordered(&self, pair: [Value<'m>; 2], block: usize) -> bool {
        self.relations.from(Relation::AtMost, pair).any(|it| self.dominators.dominates(it, block))
    }

    /// Likewise, for the lesser first.
    pub(crate) fn are_unequal(&self, pair: [Value<'m>; 2], block: usize) -> bool {
        self.relations.from(Relation::Unequal, pair).any(|it| self.dominators.dominates(it, block))
    }

    /// A branch may have shown more of an operand since `value` was computed from it.
    fn given(&self, value: Value<'m>, block: usize, facts: &Known<'m>) -> Interval {
        let known = |value| self.recorded(value, block, facts);
        let derived = value.as_instruction().and_then(|it| match it.opcode() {
            Opcode::ZExt => Some(known(it.operand(0)).unsigned(width(it.operand(0))?)),
            Opcode::Add => {
                Some(Interval::after("add", [0, 1].map(|at| known(it.operand(at))), width(value)?))
            }
            Opcode::Sub => self.difference(it, block),
            _ => None,
        });
        derived.into_iter().fold(known(value), Interval::meet)
    }

    /// Of `a - b` where `b` is at most `a`, as for the length of a subslice.
    fn difference(&self, sub: Instruction<'m>, block: usize) -> Option<Interval> {
        let whole = self.recorded(sub.operand(0), block, &Known::new());
        let holds = whole.low >= 0 && self.are_ordered([1, 0].map(|it| sub.operand(it)), block);
        holds.then_some(Interval::up_to(whole.high))
    }

    fn recorded(&self, value: Value<'m>, block: usize, facts: &Known<'m>) -> Interval {
        let bits = width(value).expect("only integers have intervals");
        let own = match value.kind() {
            Kind::Int => return Interval::of_constant(value.as_integer().expect("it fits"), bits),
            Kind::Undef | Kind::Poison => return Interval::up_to(0),
            _ => self.defined.get(&value).copied().unwrap_or(Interval::of_width(bits)),
        };
        let shown = self.shown.get(&value).into_iter().flatten();
        let shown = shown.filter(|(first, _)| self.dominators.dominates(*first, block));
        shown.map(|it| it.1).chain(facts.get(&value).copied()).fold(own, Interval::meet)
    }

    /// Computes each interval from `carried`, and returns what then arrives along back edges.
    fn sweep(&mut self, supposed: &Known<'m>) -> Known<'m> {
        (self.defined, self.shown) = (supposed.clone(), HashMap::new());
        let mut is_swept = vec![false; self.cfg.blocks.len()];
        let (mut entering, mut arriving) = (Known::new(), Known::new());
        for block in self.dominators.order() {
            is_swept[block] = true;
            for instruction in self.cfg.blocks[block].instructions() {
                let value = instruction.value();
                let Some(bits) = width(value).filter(|_| !supposed.contains_key(&value)) else {
                    continue;
                };
                let incoming = [&entering, &self.carried].map(|it| it.get(&value).copied());
                let interval = incoming.into_iter().flatten().reduce(Interval::hull);
                let interval = interval.unwrap_or_else(|| self.compute(instruction, block, bits));
                self.defined.insert(value, interval);
            }
            for next in self.cfg.successors[block].clone() {
                let facts = self.on_edge(block, next);
                let phis = self.cfg.blocks[next].instructions().map_while(Instruction::as_phi);
                for phi in phis.filter(|phi| width(phi.value()).is_some()) {
                    let value = phi.incoming(self.cfg.blocks[block]).expect("the block leads here");
                    let interval = self.given(value, block, &facts);
                    let hulls = if is_swept[next] { &mut arriving } else { &mut entering };
                    hulls
                        .entry(phi.value())
                        .and_modify(|it| *it = it.hull(interval))
                        .or_insert(interval);
                }
                if self.cfg.predecessors[next].len() == 1 {
                    for (value, interval) in facts {
                        self.shown.entry(value).or_default().push((next, interval));
                    }
                }
            }
        }
        arriving
    }

    /// Makes room in each phi for what arrives, and says whether any lacked it.
    fn widen(&mut self, arriving: &Known<'m>, gives_up: bool) -> bool {
        let has_grown = arriving.iter().any(|(phi, new)| !new.is_within(self.defined[phi]));
        for (phi, new) in arriving.iter().filter(|_| has_grown) {
            let (old, all) =
                (self.defined[phi], Interval::of_width(width(*phi).expect("it has one")));
            let low = LOWS.into_iter().find(|it| *it <= new.low).unwrap_or(all.low);
            let high = HIGHS.into_iter().find(|it| *it >= new.high).unwrap_or(all.high);
            let grown = Interval {
                low: if new.low < old.low { low } else { old.low },
                high: if new.high > old.high { high } else { old.high },
            };
            self.carried.insert(*phi, if gives_up { all } else { all.meet(grown) });
        }
        has_grown
    }

    fn compute(&self, instruction: Instruction<'m>, block: usize, bits: u32) -> Interval {
        let operand = |index| self.at(instruction.operand(index), block);
        let source = instruction.operands().next().and_then(width);
        if let Some([dividend, divisor]) = as_remainder(instruction) {
            return Interval::after("urem", [dividend, divisor].map(|it| self.at(it, block)), bits);
        }
        let exact = match (instruction.opcode(), source) {
            (Opcode::ZExt, Some(source)) => operand(0).unsigned(source),
            (Opcode::SExt | Opcode::Trunc | Opcode::Freeze, Some(_)) => operand(0),
            (Opcode::Select, Some(1)) if bits > 1 => {
                let arm = |index, outcome| {
                    let facts = self.implied(instruction.operand(0), outcome, block);
                    self.given(instruction.operand(index), block, &facts)
                };
                arm(1, true).hull(arm(2, false))
            }
            _ => match (operation_name(instruction), catalog_entry(instruction)) {
                (Some(name), _) => Interval::after(name, [0, 1].map(operand), bits),
                (_, Some(Intrinsic { range: Some(range), .. })) => {
                    Interval { low: range.start.into(), high: i128::from(range.end) - 1 }
                }
                _ => Interval::of_width(bits),
            },
        };
        let tighter = match instruction.opcode() {
            Opcode::Sub => self.difference(instruction, block),
            Opcode::Mul => products::of(instruction, &|it| self.at(it, block)),
            _ => None,
        };
        tighter.into_iter().fold(exact.wrapped(bits), Interval::meet)
    }

    fn on_edge(&self, block: usize, next: usize) -> Known<'m> {
        let taken = condition_of_edge(&self.cfg, block, next);
        taken
            .map(|(condition, outcome)| self.implied(condition, outcome, block))
            .unwrap_or_default()
    }

    /// What follows in `block` if a condition has this outcome.
    fn implied(&self, condition: Value<'m>, outcome: bool, block: usize) -> Known<'m> {
        let (comparisons, mut facts) = (comparisons(condition, outcome), Known::new());
        // Twice, for `start <= end && end <= len` in either order.
        for &(predicate, [a, b]) in comparisons.iter().chain(&comparisons) {
            for (predicate, own, other) in [(predicate, a, b), (predicate.swapped(), b, a)] {
                let [interval, other] = [own, other].map(|it| self.given(it, block, &facts));
                self.note(&mut facts, own, interval.where_it_is(predicate, other), block);
            }
        }
        facts
    }

    /// Records a fact, and what it says of the values that this one is made of.
    fn note(&self, facts: &mut Known<'m>, value: Value<'m>, interval: Interval, block: usize) {
        let mut pending = vec![(value, interval)];
        for _ in 0..MAX_PARTS {
            let Some((value, interval)) = pending.pop() else { return };
            let before = self.given(value, block, facts);
            if before.is_within(interval) {
                continue;
            }
            facts.insert(value, before.meet(interval));
            let Some(whole) = value.as_instruction().filter(|_| interval.low >= 0) else {
                continue;
            };
            let is_natural = |part| self.given(part, block, facts).low >= 0;
            let bounds_its_parts = match whole.opcode() {
                Opcode::Or => true,
                Opcode::Add => whole.operands().all(is_natural),
                Opcode::ZExt => width(whole.operand(0))
                    .is_some_and(|bits| interval.is_within(Interval::of_width(bits))),
                _ => operation_name(whole) == Some("umax"),
            };
            let low = if whole.is(Opcode::ZExt) { interval.low } else { 0 };
            let parts = whole.operands().take(2).filter(|_| bounds_its_parts);
            pending.extend(parts.map(|part| (part, Interval { low, ..interval })));
        }
    }
}

/// The `a` and `b` of `a - a / b * b`, as LLVM writes a remainder beside its quotient.
fn as_remainder(difference: Instruction<'_>) -> Option<[Value<'_>; 2]> {
    let product = difference.as_op(Opcode::Sub)?.operand(1).as_op(Opcode::Mul)?;
    let (quotient, sides) =
        (product.operand(0).as_op(Opcode::UDiv)?, [difference.operand(0), product.operand(1)]);
    quotient.operands().eq(sides).then_some(sides)
}
