//! What an address points into.

use std::collections::HashSet;

use crate::llvm::{Kind, Opcode, Value};

/// The values that `address` may be an offset from. Those that cannot be accessed are left out.
pub(super) fn of(address: Value) -> Vec<Value> {
    let (mut pending, mut seen, mut origins) = (vec![address], HashSet::new(), Vec::new());
    while let Some(value) = pending.pop() {
        match value.as_opcode() {
            _ if !seen.insert(value) => {}
            Some(Opcode::ELEMENT_ADDRESS) => pending.push(value.operand(0)),
            Some(Opcode::SELECT) => pending.extend(value.operands().skip(1)),
            Some(Opcode::PHI) => pending.extend(value.operands()),
            _ if matches!(value.kind(), Kind::NULL | Kind::UNDEFINED | Kind::POISON) => {}
            _ => origins.push(value),
        }
    }
    origins
}
