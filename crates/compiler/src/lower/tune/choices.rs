//! Makes selects of a branch that only chooses values, as in `if distance < least { (least, best) = .. }`.
//!
//! LLVM keeps the branch where a third path joins. The old values and the new are then live together, and
//! the assembler copies each in every iteration.

use crate::error::Error;
use crate::llvm::{Block, Builder, Instruction};
use crate::lower::code::Code;

/// More selects would cost more than the branch.
const MAX_VALUES: usize = 4;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let names = code.change_functions(|_, it| it.blocks().filter_map(choose).count() > 0);
    code.run_llvm_on("simplifycfg", &names)
}

/// If one way from `fork` leads to a block, and the other there through an empty one.
fn choose(fork: Block<'_>) -> Option<()> {
    let (branch, ways) = (fork.branch()?, Vec::from_iter(fork.successors()));
    let leads_to = |empty: Block<'_>, join| {
        empty.first().is_terminator() && empty != join && empty.successors().eq([join])
    };
    let direct = (0..2).find(|&it| leads_to(ways[1 - it], ways[it]))?;
    let (join, empty) = (ways[direct], ways[1 - direct]);
    let mut phis: Vec<_> = join.instructions().map_while(Instruction::as_phi).collect();
    phis.retain(|phi| phi.incoming(fork) != phi.incoming(empty));
    let has_hint = [fork, empty].iter().any(|it| it.terminator().has_metadata("llvm.loop"));
    if has_hint || phis.len() > MAX_VALUES || branch.condition().as_constant().is_some() {
        return None;
    }
    let (builder, condition) = (Builder::before(branch.instruction()), branch.condition());
    for phi in phis {
        let mut arms = [empty, empty].map(|it| phi.incoming(it).expect("it leads there"));
        let index = (0..).find(|it| phi.source(*it) == fork).expect("it leads there");
        arms[direct] = phi.operand(index);
        phi.set_operand(index, builder.select(condition, arms));
    }
    branch.set_condition(condition.module().integer(condition.ty(), (direct == 0).into()).value());
    Some(())
}
