//! Makes the test of a slice's iterator under `step_by` one comparison of addresses.
//!
//! It asks whether `n < (end - next) / size`, which is seven instructions in each iteration.

use crate::analysis::checks::bound;
use crate::analysis::cycles::Cycle;
use crate::error::Error;
use crate::llvm::{Builder, Instruction, Opcode, Predicate, Value};
use crate::lower::code::Code;
use crate::lower::rewriter::Rewriter;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let mut rewriter = code.rewriter();
    let mut functions = rewriter.module.definitions();
    functions.retain(|it| it.instructions().any(|it| it.is(Opcode::PtrToInt)));
    for cycle in functions.into_iter().flat_map(Cycle::all) {
        for branch in cycle.spine.iter().filter_map(|it| it.branch()) {
            let Some(test) = cycle.varying(branch.condition()) else { continue };
            _ = shorten(&mut rewriter, &cycle, test, true)
                .or_else(|| shorten(&mut rewriter, &cycle, test, false));
        }
    }
    code.inline_snippets()
}

/// If `test` is `outcome` just where more than some number of elements remain.
fn shorten<'m>(
    rewriter: &mut Rewriter<'m>,
    cycle: &Cycle<'m>,
    test: Instruction<'m>,
    outcome: bool,
) -> Option<()> {
    let [count, len] = bound(test, outcome)?;
    let (bytes, size) = in_bytes(len)?;
    let [end, next] = [0, 1].map(|it| bytes.operand(it));
    let cast = next.as_op(Opcode::PtrToInt)?;
    if [count, end].iter().any(|it| cycle.varying(*it).is_some()) {
        return None;
    }
    // The loop has the address of the element that it has just read.
    let step = cast.operand(0).as_instruction().filter(|it| it.is_in_bounds()).and_then(|it| {
        let (last, count, size) = it.as_element()?;
        Some((last, count.as_integer()?.checked_mul(size).filter(|it| *it < 1 << 32)?))
    });
    let (last, step) = step.unwrap_or((cast.operand(0), 0));
    let (ty, longest) = (len.ty(), u64::MAX.checked_div(size)?);
    let body = format!(
        "%count = call {ty} @llvm.umin.{ty}({ty} %b, {ty} {longest})
         %skipped = mul {ty} %count, {size}
         %limit = call {ty} @llvm.usub.sat.{ty}({ty} %a, {ty} %skipped)
         %r = call {ty} @llvm.usub.sat.{ty}({ty} %limit, {ty} {step})"
    );
    let limit =
        rewriter.insert(Builder::before(cycle.entry.terminator()), ty, &[end, count], &body);
    let predicate = if outcome { Predicate::Ult } else { Predicate::Uge };
    let builder = Builder::before(test);
    test.replace_with(
        builder.icmp(predicate, [builder.copy(cast, &[last]).value(), limit.value()]),
    );
    Some(())
}

/// The difference of addresses behind a length, and the size of an element.
fn in_bytes(len: Value<'_>) -> Option<(Instruction<'_>, u64)> {
    let len = len.as_instruction().filter(|it| it.ty().bits() == Some(64))?;
    let (bytes, size) = match len.opcode() {
        Opcode::LShr if len.is_exact() => {
            (len.operand(0), 1u64.checked_shl(len.operand(1).as_integer()?.try_into().ok()?)?)
        }
        Opcode::UDiv if len.is_exact() => (len.operand(0), len.operand(1).as_integer()?),
        _ => (len.value(), 1),
    };
    Some((bytes.as_instruction().filter(|it| it.is_natural_difference())?, size))
}
