//! Finds the arrays that are in local memory only because loops of constant length were not unrolled.
//!
//! An array that run-time data indexes, or whose address escapes, would be there whatever was unrolled.

use std::collections::HashSet;

use cukiln_formats::cliff::Loss;
use cukiln_formats::stage::Place;

use crate::analysis::counters::Counters;
use crate::error::Error;
use crate::llvm::{Function, Instruction, Opcode, Value};
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    code.note_cliffs(|function| {
        let loss = |(end, bytes)| (Loss::LocalArray { bytes }, loop_place(end));
        rolled_loops(function).into_iter().map(loss).collect()
    });
    Ok(())
}

fn loop_place(end: Instruction<'_>) -> Option<Place> {
    end.place().or_else(|| end.block().instructions().find_map(Instruction::place))
}

/// The branch that ends each loop to blame, with the size of the largest array that it holds back.
fn rolled_loops(function: Function<'_>) -> Vec<(Instruction<'_>, u64)> {
    let (mut counters, mut blamed) = (None, Vec::<(Instruction<'_>, u64)>::new());
    for local in function.blocks().take(1).flat_map(|entry| entry.instructions()) {
        let Some(bytes) = local.allocated_bytes() else { continue };
        let Some(extents) = accessed_extents(local) else { continue };
        let counters = counters.get_or_insert_with(|| Counters::of(function));
        for end in counters.loops_behind(extents).unwrap_or_default() {
            match blamed.iter_mut().find(|(known, _)| *known == end) {
                Some((_, largest)) => *largest = bytes.max(*largest),
                None => blamed.push((end, bytes)),
            }
        }
    }
    blamed
}

/// The address of each access to a local, and the length of each copy or fill. `None` if its address
/// escapes, or if an access is one that registers cannot take.
fn accessed_extents(local: Instruction<'_>) -> Option<Vec<Value<'_>>> {
    let (mut pending, mut seen, mut extents) = (vec![local], HashSet::new(), Vec::new());
    while let Some(pointer) = pending.pop() {
        for user in pointer.users() {
            match user.opcode() {
                Opcode::GetElementPtr | Opcode::AddrSpaceCast | Opcode::Phi | Opcode::Select => {
                    pending.extend(seen.insert(user).then_some(user));
                }
                Opcode::ICmp => {}
                Opcode::Call => {
                    let callee = user.as_call()?.called_function()?.name();
                    if callee.starts_with("llvm.mem") {
                        extents.extend([pointer.value(), user.operand(2)]);
                    } else if !callee.starts_with("llvm.lifetime") {
                        return None;
                    }
                }
                _ => {
                    let access = user.as_access().filter(|access| access.is_simple())?;
                    if user.is(Opcode::Store) && user.operand(0) == pointer.value() {
                        return None;
                    }
                    extents.push(access.address());
                }
            }
        }
    }
    Some(extents)
}
