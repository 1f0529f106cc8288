//! Fuses each product and sum that the IR allows to fuse, as the GPU's back end does.

use std::collections::HashMap;

/// Sees a module's lines in order.
#[derive(Default)]
pub(crate) struct Fusion<'a> {
    /// The factors of each product so far in this function.
    products: HashMap<&'a str, [&'a str; 2]>,
}

/// The result, the opcode, the type and the operands of an operation that has `contract`.
fn parse(line: &str) -> Option<(&str, &str, &str, [&str; 2])> {
    let (result, rest) = line.trim_start().split_once(" = ")?;
    let (opcode, rest) = rest.split_once(" contract ")?;
    let (ty, operands) = rest.split_once(' ').filter(|(ty, _)| ["float", "double"].contains(ty))?;
    let mut operands = operands.split(", ");
    Some((result, opcode, ty, [operands.next()?, operands.next()?]))
}

impl<'a> Fusion<'a> {
    /// What stands in the place of a line, if it is a sum that fuses.
    pub(crate) fn fuse(&mut self, line: &'a str) -> Option<String> {
        if line.starts_with("define ") {
            self.products.clear();
        }
        let (result, opcode, ty, operands) = parse(line)?;
        if opcode == "fmul" {
            self.products.insert(result, operands);
        }
        let side = operands.iter().position(|it| self.products.contains_key(it))?;
        let ([mut a, b], mut c) = (self.products[operands[side]], operands[1 - side]);
        let negated = format!("%\"{}.negated\"", result.trim_matches(['%', '"']));
        let negation = match (opcode, side) {
            ("fadd", _) => String::new(),
            ("fsub", 0) => {
                format!("{negated} = fneg {ty} {}\n", std::mem::replace(&mut c, &negated))
            }
            ("fsub", _) => {
                format!("{negated} = fneg {ty} {}\n", std::mem::replace(&mut a, &negated))
            }
            _ => return None,
        };
        let bits = if ty == "float" { 32 } else { 64 };
        Some(format!(
            "{negation}{result} = call {ty} @llvm.fma.f{bits}({ty} {a}, {ty} {b}, {ty} {c})"
        ))
    }
}
