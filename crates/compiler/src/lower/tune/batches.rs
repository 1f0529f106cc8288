//! Runs several iterations of a short loop at a time, so that their loads overlap.
//!
//! LLVM unrolls a loop only if it has a trip count and no other exit, and a check is one. Here a new
//! loop goes first. It tests all that those iterations would and that no load decides. If they all go
//! round, it makes their loads and other checks, in order, and then their arithmetic and stores. Otherwise
//! the old loop does what is left. So nothing is loaded that the old loop would not load.

use std::collections::HashMap;

use crate::analysis::checks::{bound, is_trap, parts};
use crate::analysis::cycles::Cycle;
use crate::analysis::grid_loops::strides_by_grid;
use crate::analysis::intrinsics::{is_integer_arithmetic, llvm_name};
use crate::error::Error;
use crate::llvm::{Block, Builder, Instruction, Opcode, Predicate, Value};
use crate::lower::code::Code;
use crate::lower::rewriter::Rewriter;

const ITERATIONS: usize = 4;
/// Where one load gives another's address, a batch waits twice, and so is longer.
const ITERATIONS_OF_GATHERS: usize = 8;
/// A longer loop hides its own wait, and would cost too much code.
const MAX_INSTRUCTIONS: usize = 64;
/// The most that one iteration may load, as a batch keeps all of it in registers.
const MAX_BYTES: u64 = 16;
/// A larger step may be one down.
const MAX_STEP: u64 = 1 << 16;

/// What an iteration does at a fixed place in its order.
#[derive(Clone, Copy)]
enum Step<'m> {
    Load(Instruction<'m>),
    Store(Instruction<'m>),
    /// It goes on if the condition is `stays_if`.
    Test {
        condition: Value<'m>,
        stays_if: bool,
        exit: Block<'m>,
    },
}

struct Batch<'m> {
    cycle: Cycle<'m>,
    steps: Vec<Step<'m>>,
    /// The values that a load of the loop has a part in.
    late: Vec<Value<'m>>,
    /// Each value of the old loop, by iteration, as far as the new one has computed them.
    copies: HashMap<(Value<'m>, usize), Value<'m>>,
}

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let mut rewriter = code.rewriter();
    for function in rewriter.module.definitions() {
        // A batch adds blocks to the loops around it, so those are dropped beforehand.
        let mut innermost = Cycle::all(function);
        innermost.retain(|cycle| steps(cycle).is_some());
        innermost.into_iter().filter_map(Batch::of).for_each(|it| it.insert(&mut rewriter));
    }
    code.inline_snippets()
}

/// Whether it has no effect, so that a batch need compute it only if its value is used.
fn is_pure(instruction: Instruction<'_>) -> bool {
    use Opcode::*;
    const INTRINSICS: [&str; 8] =
        ["fma", "fabs", "minnum", "maxnum", "fshl", "fshr", "ctpop", "abs"];
    let opcode = instruction.opcode();
    is_integer_arithmetic(instruction)
        || opcode.is_float_arithmetic()
        || matches!(
            opcode,
            GetElementPtr | BitCast | Freeze | FNeg | SiToFp | UiToFp | ExtractElement
        )
        || llvm_name(instruction).is_some_and(|name| INTRINSICS.contains(&&*name))
}

fn is_hint(instruction: Instruction<'_>) -> bool {
    let callee = instruction.as_call().and_then(|call| call.called_function());
    callee.is_some_and(|it| matches!(&*it.name(), "llvm.assume" | "llvm.sideeffect"))
}

impl<'m> Batch<'m> {
    fn of(cycle: Cycle<'m>) -> Option<Self> {
        // One with metadata is unrolled already, or the user has said how.
        if cycle.instructions().filter(|it| !is_hint(*it) && !it.is(Opcode::Phi)).count()
            > MAX_INSTRUCTIONS
            || cycle.latch.terminator().has_metadata("llvm.loop")
        {
            return None;
        }
        let batch = Self {
            steps: steps(&cycle)?,
            late: loaded_values(&cycle),
            cycle,
            copies: HashMap::new(),
        };
        batch.pays().then_some(batch)
    }

    /// A search, which a load ends, is often short. A chase, where one load leads to the next, cannot overlap.
    fn pays(&self) -> bool {
        let late = &self.late;
        // Loads go ahead of stores only if nothing can change what they read.
        let mut loads = self.cycle.instructions().filter(|it| it.is(Opcode::Load));
        let may_store =
            loads.all(|it| it.has_metadata("invariant.load")) && !strides_by_grid(&self.cycle);
        let (mut bytes, mut has_early_load, mut has_exit) = (0, false, false);
        for step in &self.steps {
            match *step {
                Step::Load(load) => {
                    bytes += load.module().size_of(load.ty());
                    has_early_load |= !late.contains(&load.operand(0));
                }
                Step::Store(_) if !may_store => return false,
                Step::Store(_) => {}
                Step::Test { exit, .. } if is_trap(exit) => {}
                Step::Test { condition, .. } if late.contains(&condition) => return false,
                Step::Test { .. } => has_exit = true,
            }
        }
        has_early_load && has_exit && bytes <= MAX_BYTES
    }

    fn iterations(&self) -> usize {
        let gathers = |step: &Step<'m>| matches!(step, Step::Load(load) if self.late.contains(&load.operand(0)));
        if self.steps.iter().any(gathers) { ITERATIONS_OF_GATHERS } else { ITERATIONS }
    }

    fn insert(mut self, rewriter: &mut Rewriter<'m>) {
        let Cycle { entry, header, latch, .. } = self.cycle;
        let function = header.first().function();
        let (gate, mut body) = (function.append_block(), function.append_block());
        let gate_block = gate.block();
        let variables: Vec<_> = header.instructions().take_while(|it| it.is(Opcode::Phi)).collect();
        let (steps, iterations) = (self.steps.clone(), self.iterations());
        let steps = (0..iterations).flat_map(|turn| steps.iter().map(move |step| (turn, *step)));
        let mut carried = Vec::new();
        for variable in &variables {
            let [first, _] = self.cycle.as_variable(variable.value()).expect("it is the header's");
            let phi = gate.phi([(entry, first)]);
            self.copies.insert((variable.value(), 0), phi.value());
            carried.push(phi);
        }

        let truth = |value: bool| {
            function
                .module()
                .integer(function.module().context().integer_type(1), value.into())
                .value()
        };
        let mut all_stay = truth(true);
        for (turn, step) in steps.clone() {
            if let Step::Test { condition, stays_if, .. } = step
                && !self.late.contains(&condition)
            {
                for stays in self.gate_tests(condition, stays_if, turn, gate, rewriter) {
                    all_stay = gate.select(all_stay, [stays, truth(false)]);
                }
            }
        }
        // It is poison only if an earlier check of a loaded value fails, which the body then makes.
        gate.branch(gate.freeze(all_stay), [body.block(), header]);

        for (turn, step) in steps.clone() {
            match step {
                Step::Load(load) => _ = self.compute(load.value(), turn, body),
                Step::Test { condition, stays_if, exit } if self.late.contains(&condition) => {
                    let (condition, rest) =
                        (self.compute(condition, turn, body), function.append_block());
                    body.branch(
                        condition,
                        if stays_if { [rest.block(), exit] } else { [exit, rest.block()] },
                    );
                    body = rest;
                }
                Step::Test { .. } | Step::Store(_) => {}
            }
        }
        for (turn, step) in steps {
            if let Step::Store(store) = step {
                self.compute(store.value(), turn, body);
            }
        }
        for (variable, phi) in variables.iter().zip(&carried) {
            phi.add_incoming(body.block(), self.compute(variable.value(), iterations, body));
        }
        body.jump(gate_block);
        for (variable, phi) in variables.into_iter().zip(carried) {
            let [_, next] = self.cycle.as_variable(variable.value()).expect("it is the header's");
            let resumed = Builder::before(variable).phi([(gate_block, phi.value()), (latch, next)]);
            variable.replace_with(resumed.value());
        }
        entry.redirect(header, gate_block);
        Instruction::mark_loop(&[latch.terminator()], "llvm.loop.unroll.disable", None);
    }

    /// What the gate must test, in order, for a condition to be `stays_if` in one iteration.
    fn gate_tests(
        &mut self,
        condition: Value<'m>,
        stays_if: bool,
        turn: usize,
        gate: Builder<'m>,
        rewriter: &mut Rewriter<'m>,
    ) -> Vec<Value<'m>> {
        let whole = self.cycle.varying(condition);
        if let Some((whole, parts)) = whole.and_then(|it| Some((it, parts(it, stays_if)?))) {
            let mut tests = |at| self.gate_tests(whole.operand(at), stays_if, turn, gate, rewriter);
            return [tests(parts[0]), tests(parts[1])].concat();
        }
        let Some((counter, len, reach)) = whole.and_then(|it| self.counted(it, stays_if)) else {
            let condition = self.compute(condition, turn, gate);
            return vec![if stays_if { condition } else { gate.not(condition) }];
        };
        if turn > 0 {
            return Vec::new();
        }
        let (ty, counter) = (len.ty(), self.compute(counter, 0, gate));
        let body = format!("%r = call {ty} @llvm.usub.sat.{ty}({ty} %a, {ty} {reach})");
        vec![gate.icmp(Predicate::Ult, [counter, rewriter.insert(gate, ty, &[len], &body).value()])]
    }

    /// For `index < len` with an index that rises in small steps: a counter, `len`, and how far past that
    /// counter the index of a batch's last iteration is. One test of those then serves all iterations.
    fn counted(
        &self,
        test: Instruction<'m>,
        stays_if: bool,
    ) -> Option<(Value<'m>, Value<'m>, u64)> {
        let [index, len] = bound(test, stays_if)?;
        let is_small = |step: &u64| *step <= MAX_STEP && len.ty().bits() >= Some(32);
        let step = self
            .cycle
            .step(index)
            .filter(|_| self.cycle.varying(len).is_none())
            .filter(is_small)?;
        let sum = index.as_op(Opcode::Add);
        let ahead =
            sum.and_then(|it| Some((it.operand(0), it.operand(1).as_integer().filter(is_small)?)));
        let (counter, offset) = ahead.unwrap_or((index, 0));
        Some((counter, len, offset + (self.iterations() as u64 - 1) * step))
    }

    /// Computes a value of the old loop for one iteration of a batch, unless that is done.
    fn compute(&mut self, value: Value<'m>, turn: usize, builder: Builder<'m>) -> Value<'m> {
        if let Some(done) = self.copies.get(&(value, turn)) {
            return *done;
        }
        let copy = match (self.cycle.as_variable(value), self.cycle.varying(value)) {
            (Some([_, next]), _) => self.compute(next, turn - 1, builder),
            (None, Some(original)) => {
                let operands: Vec<_> =
                    original.operands().map(|it| self.compute(it, turn, builder)).collect();
                builder.copy(original, &operands).value()
            }
            (None, None) => value,
        };
        self.copies.insert((value, turn), copy);
        copy
    }
}

/// `None` unless each iteration takes one path, and has no effect but stores.
fn steps<'m>(cycle: &Cycle<'m>) -> Option<Vec<Step<'m>>> {
    let (mut steps, mut block) = (Vec::new(), cycle.header);
    loop {
        for instruction in block.instructions().filter(|it| !it.is_terminator()) {
            if instruction.as_load().is_some_and(|load| load.is_simple()) {
                steps.push(Step::Load(instruction));
            } else if instruction
                .as_access()
                .is_some_and(|it| it.is(Opcode::Store) && it.is_simple())
            {
                steps.push(Step::Store(instruction));
            } else if !(is_pure(instruction)
                || is_hint(instruction)
                || cycle.as_variable(instruction.value()).is_some())
            {
                return None;
            }
        }
        let (inside, outside): (Vec<_>, Vec<_>) =
            block.successors().partition(|it| cycle.blocks.contains(it));
        let &[next] = &inside[..] else { return None };
        if let Some(&exit) = outside.first() {
            let stays_if = block.successors().next() == Some(next);
            steps.push(Step::Test { condition: block.branch()?.condition(), stays_if, exit });
        }
        if next == cycle.header {
            return Some(steps);
        }
        block = next;
    }
}

fn loaded_values<'m>(cycle: &Cycle<'m>) -> Vec<Value<'m>> {
    let mut late = Vec::new();
    loop {
        let follows = |it: &Instruction<'m>| {
            it.is(Opcode::Load) || it.operands().any(|it| late.contains(&it))
        };
        let found = cycle.instructions().find(|it| !late.contains(&it.value()) && follows(it));
        let Some(found) = found else { return late };
        late.push(found.value());
    }
}
