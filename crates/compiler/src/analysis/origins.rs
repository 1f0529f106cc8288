//! What an address points into.

use std::collections::HashSet;

use crate::llvm::{Kind, Opcode, Value};

/// The values that `address` may be an offset from, through GEPs, selects and phis. Null, `undef`
/// and `poison` are left out, as they cannot be accessed.
pub(crate) fn of(address: Value<'_>) -> Vec<Value<'_>> {
    let (mut pending, mut seen, mut origins) = (vec![address], HashSet::new(), Vec::new());
    while let Some(value) = pending.pop() {
        match value.as_instruction().map(|it| (it.opcode(), it)) {
            _ if !seen.insert(value) => {}
            Some((Opcode::GetElementPtr, gep)) => pending.push(gep.operand(0)),
            Some((Opcode::Select, select)) => pending.extend(select.operands().skip(1)),
            Some((Opcode::Phi, phi)) => pending.extend(phi.operands()),
            _ if matches!(value.kind(), Kind::Null | Kind::Undef | Kind::Poison) => {}
            _ => origins.push(value),
        }
    }
    origins
}
