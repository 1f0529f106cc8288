//! Computes wide indices again after their merged check, where many are sums of a few terms.
//!
//! A filter's `row + column`s would all stay in registers from the check to their loads, two each. A kernel
//! has the registers of its hungriest body, so that would cost even a small launch its resident blocks.

use std::collections::HashSet;

use crate::analysis::cfg::Cfg;
use crate::analysis::checks::Check;
use crate::error::Error;
use crate::llvm::{Builder, Instruction, Opcode};
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let mut rewriter = code.rewriter();
    for function in rewriter.module.definitions() {
        let cfg = Cfg::of(function);
        let checks = (0..cfg.blocks.len()).filter_map(|it| Check::at(&cfg, it));
        for sum in Vec::from_iter(checks.flat_map(sums)) {
            for address in sum.users().into_iter().filter(|it| is_loaded_from(*it)) {
                let again = Builder::before(address).copy(sum, &[sum.operand(0), sum.operand(1)]);
                // The assembler would use the first sum.
                rewriter.hide_from_assembler(again, 0);
                for (index, _) in (0..).zip(address.operands()).filter(|it| it.1 == sum.value()) {
                    address.set_operand(index, again.value());
                }
            }
        }
    }
    Ok(())
}

fn is_loaded_from(address: Instruction<'_>) -> bool {
    address.is(Opcode::GetElementPtr) && address.users().iter().any(|it| it.is(Opcode::Load))
}

/// The wide sums that a check bounds, if they outnumber their terms.
fn sums(check: Check<'_>) -> Vec<Instruction<'_>> {
    let sums = check.bounds().into_iter().filter_map(|bound| bound.index.as_op(Opcode::Add));
    let varies = |sum: &Instruction<'_>| sum.operands().all(|it| it.as_constant().is_none());
    let sums: Vec<_> = sums.filter(|it| it.ty().bits() == Some(64) && varies(it)).collect();
    let terms: HashSet<_> = sums.iter().flat_map(|sum| sum.operands()).collect();
    if terms.len() < sums.len() { sums } else { Vec::new() }
}
