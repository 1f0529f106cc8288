//! Computes in 32 bits each 64-bit value that provably fits.
//!
//! A `usize` takes two registers, and two to five instructions for each step. LLVM narrows only a few
//! patterns, as it takes both widths to cost the same.

use crate::analysis::interval::Interval;
use crate::analysis::intervals::Intervals;
use crate::analysis::intrinsics::operation_name;
use crate::analysis::narrowing::{self, Extension};
use crate::error::Error;
use crate::llvm::{Builder, Function, Instruction, Kind, Opcode, Value};
use crate::lower::code::Code;
use crate::lower::rewriter::Rewriter;

/// Removes each `trunc` of an extension. `instcombine` would make the code wide again.
const PIPELINE: &str = "instsimplify,early-cse,adce";

/// What is done to an instruction. All are chosen before any changes the code.
enum Change {
    /// This text takes its place, with its first operands' low words.
    Replace {
        operands: u32,
        body: String,
    },
    Phi(Extension),
    /// These operands of a wide product become extensions, which the back end folds into `mul.wide`.
    Factors(Vec<u32>),
    /// These indices of a GEP are summed again in 32 bits, as a check has since shown that they fit.
    Sums(Vec<u32>),
}

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    code.inline_snippets()?;
    let names = code.change_functions(narrow);
    code.inline_snippets()?;
    code.run_llvm_on(PIPELINE, &names)
}

/// Says whether anything changed.
fn narrow<'m>(rewriter: &mut Rewriter<'m>, function: Function<'m>) -> bool {
    let intervals = Intervals::of(function);
    let changes: Vec<_> =
        intervals.instructions().filter_map(|it| Some((it, change(it, &intervals)?))).collect();
    for (instruction, change) in &changes {
        let builder = Builder::before(*instruction);
        match change {
            Change::Replace { operands, body } => {
                let words = instruction.operands().take(*operands as usize);
                let words: Vec<_> = words.map(|it| low_word(builder, it)).collect();
                instruction
                    .replace_with(rewriter.insert(builder, instruction.ty(), &words, body).value());
            }
            Change::Phi(extension) => narrow_phi(*instruction, *extension),
            Change::Sums(operands) => {
                for &index in operands {
                    let sum = instruction.operand(index).as_instruction().expect("it stayed wide");
                    let terms = [0, 1].map(|it| low_word(builder, sum.operand(it)));
                    let body = "%word = add i32 %a, %b\n%r = zext i32 %word to i64";
                    instruction.set_operand(
                        index,
                        rewriter.insert(builder, sum.ty(), &terms, body).value(),
                    );
                }
            }
            Change::Factors(operands) => {
                for &index in operands {
                    let word = low_word(builder, instruction.operand(index));
                    instruction.set_operand(index, builder.zext(word, 64));
                }
            }
        }
    }
    !changes.is_empty()
}

fn low_word<'m>(builder: Builder<'m>, value: Value<'m>) -> Value<'m> {
    let module = value.module();
    match value.kind() {
        _ if value.ty().bits() != Some(64) => value,
        Kind::Undef | Kind::Poison => module.integer(module.context().integer_type(32), 0).value(),
        _ => builder.trunc(value, 32),
    }
}

fn narrow_phi(wide: Instruction<'_>, extension: Extension) {
    let phi = wide.as_phi().expect("it is one");
    let mut incoming = Vec::new();
    for (index, value) in (0..).zip(wide.operands()) {
        // A `switch` may lead here twice, and both entries must then be the same.
        let source = phi.source(index);
        let earlier = incoming.iter().find(|(block, _)| *block == source).copied();
        let word = || (source, low_word(Builder::before(source.terminator()), value));
        incoming.push(earlier.unwrap_or_else(word));
    }
    let word = Builder::before(wide).phi(incoming).value();
    let builder = Builder::after(wide);
    wide.replace_with(match extension {
        Extension::Zero => builder.zext(word, 64),
        Extension::Sign => builder.sext(word, 64),
    });
}

fn change<'m>(instruction: Instruction<'m>, intervals: &Intervals<'m>) -> Option<Change> {
    let Some(extension) = narrowing::of(instruction, intervals) else {
        return change_of_operands(instruction, intervals);
    };
    let cast = if extension == Extension::Zero { "zext" } else { "sext" };
    let extended = |word: &str| format!("%word = {word}\n%r = {cast} i32 %word to i64");
    let (operands, body) = match instruction.opcode() {
        Opcode::Phi => return Some(Change::Phi(extension)),
        Opcode::ICmp => {
            let predicate = instruction.predicate()?;
            let predicate =
                if extension == Extension::Zero { predicate.unsigned() } else { predicate };
            (2, format!("%r = icmp {} i32 %a, %b", format!("{predicate:?}").to_lowercase()))
        }
        Opcode::UiToFp => (1, format!("%r = uitofp i32 %a to {}", instruction.ty())),
        Opcode::SiToFp => (1, format!("%r = sitofp i32 %a to {}", instruction.ty())),
        Opcode::Select => (3, extended("select i1 %a, i32 %b, i32 %c")),
        Opcode::Freeze => (1, extended("freeze i32 %a")),
        _ => (2, extended(&operation(instruction, intervals)?)),
    };
    Some(Change::Replace { operands, body })
}

/// The text of a 32-bit operation on `%a` and `%b`. Its flags let the back end move a constant out of an index.
fn operation<'m>(instruction: Instruction<'m>, intervals: &Intervals<'m>) -> Option<String> {
    let [a, b] = [0, 1].map(|index| intervals.of_operand(instruction, index));
    let all = [a, b, intervals.of_result(instruction)];
    let flag = |extension: Extension, flag| if extension.serves(&all) { flag } else { "" };
    let flags = [flag(Extension::Zero, "nuw"), flag(Extension::Sign, "nsw")].join(" ");
    Some(match operation_name(instruction)? {
        "uadd.sat" => format!("add {flags} i32 %a, %b"),
        "or" if instruction.is_disjoint() => "or disjoint i32 %a, %b".to_owned(),
        name @ ("add" | "sub" | "mul" | "shl") => format!("{name} {flags} i32 %a, %b"),
        name if instruction.is(Opcode::Call) => {
            format!("call i32 @llvm.{name}.i32(i32 %a, i32 %b)")
        }
        name => format!("{name} i32 %a, %b"),
    })
}

/// For an instruction that stays wide.
fn change_of_operands<'m>(user: Instruction<'m>, intervals: &Intervals<'m>) -> Option<Change> {
    let block = intervals.cfg.number_of(user);
    let wide = (0..).zip(user.operands()).filter(|(_, it)| it.ty().bits() == Some(64));
    let chosen = |is_wanted: &dyn Fn(Value<'m>) -> bool| {
        let indices: Vec<_> = wide.filter(|(_, it)| is_wanted(*it)).map(|it| it.0).collect();
        (!indices.is_empty()).then_some(indices)
    };
    let is_word = |factor: Value<'m>| {
        factor.as_constant().is_none()
            && !factor.is(Opcode::ZExt)
            && intervals.at(factor, block).is_within(Interval::U32)
    };
    let is_checked_sum = |index: Value<'m>| {
        index.as_op(Opcode::Add).is_some_and(|sum| {
            !sum.operands().any(is_stepped)
                && narrowing::of(sum, intervals).is_none()
                && intervals.at(index, block).is_within(Interval::U32)
        })
    };
    match user.opcode() {
        Opcode::Mul => chosen(&is_word).map(Change::Factors),
        Opcode::GetElementPtr => chosen(&is_checked_sum).map(Change::Sums),
        _ => None,
    }
}

/// Whether the back end may fold it into an address, as a constant or as a loop's step.
fn is_stepped(term: Value<'_>) -> bool {
    term.as_instruction().map_or(term.as_constant().is_some(), |it| {
        matches!(it.opcode(), Opcode::Phi | Opcode::Add | Opcode::Or)
    })
}
