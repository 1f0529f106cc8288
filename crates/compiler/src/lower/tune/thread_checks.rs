//! Drops each check that follows from `threadIdx.x` alone and that no thread can fail, by trying all.
//!
//! The partner's index in a sort or a transform, such as `2 * own - own % span`, is beyond LLVM's ranges.

use crate::analysis::cfg::Cfg;
use crate::analysis::checks::{Check, parts};
use crate::analysis::intervals::Intervals;
use crate::error::Error;
use crate::llvm::{Function, Instruction, Opcode, Predicate, Value};
use crate::lower::check_edits::settle;
use crate::lower::code::Code;

const THREAD_INDEX: &str = "llvm.nvvm.read.ptx.sreg.tid.x";
const MAX_THREADS: u64 = 1024;
/// The most instructions in a comparison's formula, and the most parts that are read of a check.
const MAX_STEPS: usize = 32;

/// A function of the thread's index. It gives `None` where the instruction has no defined result.
type Formula = Box<dyn Fn(u64) -> Option<u64>>;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let names = code.change_functions(|_, it| drop_checks(it));
    code.run_llvm_on("instsimplify,simplifycfg,adce", &names)
}

/// Says whether there were any.
fn drop_checks(function: Function<'_>) -> bool {
    let (cfg, mut intervals, mut dropped) = (Cfg::of(function), None, Vec::new());
    for (block, check) in (0..cfg.blocks.len()).filter_map(|it| Some((it, Check::at(&cfg, it)?))) {
        let passes_if = !check.traps_if;
        let mut pending = vec![(check.branch.instruction(), 0)];
        for _ in 0..MAX_STEPS {
            let Some((user, operand)) = pending.pop() else { break };
            let Some(part) = user.operand(operand).as_instruction() else { continue };
            if let Some(operands) = parts(part, passes_if).filter(|_| part.users().len() == 1) {
                pending.extend(operands.map(|it| (part, it)));
                continue;
            }
            let mut reads = Vec::new();
            let formula = formula(part.value(), &mut reads, &mut { MAX_STEPS });
            let (Some(formula), Some(&read)) = (formula, reads.first()) else { continue };
            let known = intervals.get_or_insert_with(|| Intervals::of(function)).at(read, block);
            let mut threads =
                (0..MAX_THREADS).filter(|it| (known.low..=known.high).contains(&(*it).into()));
            if threads.all(|it| formula(it) == Some(passes_if.into())) {
                dropped.push((user, operand, passes_if));
            }
        }
    }
    dropped.iter().for_each(|&(user, operand, passes_if)| settle(user, operand, passes_if));
    !dropped.is_empty()
}

/// Adds the reads of the index to `reads`.
fn formula<'m>(
    value: Value<'m>,
    reads: &mut Vec<Value<'m>>,
    budget: &mut usize,
) -> Option<Formula> {
    let bits = value.ty().bits().filter(|bits| *bits <= 64)?;
    if let Some(constant) = value.as_integer() {
        return Some(Box::new(move |_| Some(constant)));
    }
    *budget = budget.checked_sub(1)?;
    let callee = value.as_call().and_then(|call| call.called_function());
    if callee.is_some_and(|it| it.name() == THREAD_INDEX) {
        reads.push(value);
        return Some(Box::new(Some));
    }
    let instruction = value.as_instruction()?;
    let (operation, last) = (operation(instruction)?, instruction.operands().last()?);
    let (a, b) = (formula(instruction.operand(0), reads, budget)?, formula(last, reads, budget)?);
    // Flipping the sign bits gives signed numbers the order of unsigned ones.
    let is_signed = instruction.predicate().is_some_and(Predicate::is_signed);
    let (flip, mask) = (u64::from(is_signed) << (last.ty().bits()? - 1), u64::MAX >> (64 - bits));
    Some(Box::new(move |thread| Some(operation(a(thread)? ^ flip, b(thread)? ^ flip)? & mask)))
}

/// On its first and last operands, as unsigned. A shift past its width is poison, for which any result will do.
fn operation(instruction: Instruction<'_>) -> Option<fn(u64, u64) -> Option<u64>> {
    Some(match (instruction.opcode(), instruction.predicate()) {
        (Opcode::ZExt | Opcode::Trunc, _) => |a, _| Some(a),
        (Opcode::Add, _) => |a, b| Some(a.wrapping_add(b)),
        (Opcode::Sub, _) => |a, b| Some(a.wrapping_sub(b)),
        (Opcode::Mul, _) => |a, b| Some(a.wrapping_mul(b)),
        (Opcode::UDiv, _) => u64::checked_div,
        (Opcode::URem, _) => u64::checked_rem,
        (Opcode::Shl, _) => |a, b| a.checked_shl(b.try_into().ok()?),
        (Opcode::LShr, _) => |a, b| a.checked_shr(b.try_into().ok()?),
        (Opcode::And, _) => |a, b| Some(a & b),
        (Opcode::Or, _) => |a, b| Some(a | b),
        (Opcode::Xor, _) => |a, b| Some(a ^ b),
        (_, Some(Predicate::Eq)) => |a, b| Some((a == b).into()),
        (_, Some(Predicate::Ne)) => |a, b| Some((a != b).into()),
        (_, Some(Predicate::Ult | Predicate::Slt)) => |a, b| Some((a < b).into()),
        (_, Some(Predicate::Ugt | Predicate::Sgt)) => |a, b| Some((a > b).into()),
        _ => return None,
    })
}
