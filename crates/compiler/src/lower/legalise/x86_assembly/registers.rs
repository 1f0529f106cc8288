//! What each register holds, from the call's arguments to its results.

use std::collections::HashMap;

use super::template::{Operand, Register, named_register};
use crate::lower::body::{Body, Shape, Term};

pub(super) struct Registers<'b> {
    body: &'b Body,
    /// The register of each constraint. Those of the outputs come first.
    constrained: Vec<Register>,
    /// The low bits of each, in the type that they were written with. The rest count as zero, which
    /// is right after a write of 32 bits, and is unspecified otherwise.
    values: HashMap<Register, Term>,
}

impl<'b> Registers<'b> {
    pub(super) fn new(body: &'b Body, constraints: &str) -> Option<Self> {
        let mut registers = Self { body, constrained: Vec::new(), values: HashMap::new() };
        let mut arguments = body.arguments.iter();
        for constraint in constraints.split(',').filter(|it| !it.is_empty() && !it.starts_with('~'))
        {
            let class = constraint.trim_start_matches(['=', '&']);
            // An operand in memory, or a flag as an output, which `asm!` never asks for.
            if class.contains(['*', '@']) {
                return None;
            }
            let register = if let Ok(output) = class.parse::<usize>() {
                registers.constrained.get(output)?.clone()
            } else if let Some(name) = class.strip_prefix('{').and_then(|it| it.strip_suffix('}')) {
                named_register(name).map_or_else(|| Register::Named(name.to_owned()), |it| it.0)
            } else {
                Register::Numbered(registers.constrained.len())
            };
            if !constraint.starts_with('=') {
                registers.values.insert(register.clone(), arguments.next()?.clone());
            }
            registers.constrained.push(register);
        }
        Some(registers)
    }

    /// `None` for a register that is no operand, as what the host keeps there has no meaning here.
    fn resolve(&self, register: &Register) -> Option<Register> {
        match register {
            Register::Numbered(number) => self.constrained.get(*number).cloned(),
            named => self.constrained.contains(named).then(|| named.clone()),
        }
    }

    fn value(&self, register: &Register, shape: &Shape) -> Term {
        self.values
            .get(register)
            .map_or_else(|| shape.zero(), |it| self.body.reinterpret(it, shape))
    }

    /// The low bits of a register, or an immediate.
    pub(super) fn read(&self, operand: &Operand, shape: &Shape) -> Option<Term> {
        match operand {
            Operand::Register(register, _) => Some(self.value(&self.resolve(register)?, shape)),
            Operand::Immediate(number) => Some(shape.constant(*number)),
            Operand::Memory(_) => None,
        }
    }

    /// A register as an integer of the width that the template gives it.
    pub(super) fn integer(&self, operand: &Operand) -> Option<Term> {
        let Operand::Register(_, bits) = operand else { return None };
        self.read(operand, &Shape::integer(*bits))
    }

    pub(super) fn address(&self, operand: &Operand) -> Option<Term> {
        let Operand::Memory(register) = operand else { return None };
        Some(self.value(&self.resolve(register)?, &Shape::pointer()))
    }

    /// Sets the low bits of a register. The others stay, unless it is named as one of 32 bits.
    pub(super) fn write(&mut self, operand: &Operand, mut value: Term) -> Option<()> {
        let Operand::Register(register, bits) = operand else { return None };
        let (body, register) = (self.body, self.resolve(register)?);
        if let Some(old) =
            self.values.get(&register).filter(|it| *bits != 32 && it.bits() > value.bits())
        {
            let kept = body.with("and", &body.integer(old, old.bits()), -1i128 << value.bits());
            value = body.binary("or", &kept, &body.integer(&value, old.bits()));
        }
        self.values.insert(register, value);
        Some(())
    }

    pub(super) fn outputs(&self) -> Vec<Term> {
        let outputs = self.constrained.iter().zip(self.body.result_shapes());
        outputs.map(|(register, shape)| self.value(register, &shape)).collect()
    }
}
