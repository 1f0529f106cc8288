//! Counts `counter % len` along with its loop, as for a ring or a hash table, so that it is divided once.
//!
//! A loop that LLVM has unrolled no longer counts by one, and keeps its divisions.

use crate::analysis::cycles::Cycle;
use crate::analysis::ranges;
use crate::error::Error;
use crate::llvm::{Builder, Instruction, Opcode};
use crate::lower::code::Code;
use crate::lower::rewriter::Rewriter;

/// The first remainder. The loop may never get to divide, so the divisor may be 0 or poison.
const FIRST: &str = "%first = add INT %a, %b
    %frozen = freeze INT %c
    %divisor = call INT @llvm.umax.INT(INT %frozen, INT 1)
    %r = urem INT %first, %divisor";

/// The remainder after `%a`, which is that of `%b` over `%c`. The counter itself may wrap.
const NEXT: &str = "%more = add INT %a, 1
    %has_room = icmp ult INT %more, %c
    %is_not_last = icmp ne INT %b, -1
    %goes_on = and i1 %has_room, %is_not_last
    %r = select i1 %goes_on, INT %more, INT 0";

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let mut rewriter = code.rewriter();
    // A remainder by a constant is a product already.
    let is_division =
        |it: &Instruction<'_>| it.is(Opcode::URem) && it.operand(1).as_constant().is_none();
    let functions = rewriter.module.definitions().into_iter();
    for cycle in
        functions.filter(|it| it.instructions().any(|it| is_division(&it))).flat_map(Cycle::all)
    {
        let divisions: Vec<_> =
            cycle.spine.iter().flat_map(|it| it.instructions()).filter(is_division).collect();
        divisions.into_iter().for_each(|division| count(&mut rewriter, &cycle, division));
    }
    Ok(())
}

fn count<'m>(rewriter: &mut Rewriter<'m>, cycle: &Cycle<'m>, division: Instruction<'m>) {
    let (ty, [counter, len]) = (division.ty(), [0, 1].map(|index| division.operand(index)));
    let (Some([start, offset]), None) = (cycle.as_counter(counter), cycle.varying(len)) else {
        return;
    };
    let mut compute = |place: Instruction<'m>, operands: [_; 3], body: &str| {
        rewriter.insert(
            Builder::before(place),
            ty,
            &operands,
            &body.replace("INT", &ty.to_string()),
        )
    };
    let first = compute(cycle.entry.terminator(), [start, offset, len], FIRST);
    // No loop goes round 2⁶³ times.
    let is_low = |it| ranges::largest(it).is_some_and(|it| it < 1 << 62);
    let never_wraps = ty.bits() == Some(64) && is_low(start) && is_low(offset);
    let counter = if never_wraps { division.module().integer(ty, 0).value() } else { counter };
    let next = compute(cycle.latch.terminator(), [division.value(), counter, len], NEXT);
    let incoming = [(cycle.entry, first.value()), (cycle.latch, next.value())];
    division.replace_with(Builder::before(cycle.header.first()).phi(incoming).value());
}
