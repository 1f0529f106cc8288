//! What each instruction does. Every method gives `None` for one that is not known here.

use super::flags::Flags;
use super::registers::Registers;
use super::template::{Operand, Register};
use crate::lower::body::{Body, Shape, Term};
use crate::lower::legalise::x86_intrinsics::floats::square_root;

pub(super) struct Processor<'b> {
    body: &'b Body,
    pub(super) registers: Registers<'b>,
    flags: Flags,
}

impl<'b> Processor<'b> {
    pub(super) fn new(body: &'b Body, registers: Registers<'b>) -> Self {
        Self { body, registers, flags: Flags::default() }
    }

    pub(super) fn execute(&mut self, mnemonic: &str, operands: &[Operand]) -> Option<()> {
        let (target, value) = match (mnemonic, operands) {
            ("mul" | "div", [source]) => return self.double_width(mnemonic, source),
            ("cmp", [a, b]) => return self.binary("sub", a, b).map(drop),
            ("test", [a, b]) => return self.binary("and", a, b).map(drop),
            // `core::arch`'s non-temporal stores. The hint changes no value.
            ("movnti" | "movntps" | "movntpd" | "movntdq", [target, source]) => {
                return self.store(target, source);
            }
            (_, [target]) => (target, self.unary(mnemonic, target)?),
            (_, [target, source @ Operand::Register(_, 128)]) => {
                (target, self.vector(mnemonic, target, source)?)
            }
            (_, [target, source]) => (target, self.binary(mnemonic, target, source)?),
            _ => return None,
        };
        self.registers.write(target, value)
    }

    fn unary(&mut self, mnemonic: &str, target: &Operand) -> Option<Term> {
        let (body, x) = (self.body, self.registers.integer(target)?);
        Some(match mnemonic {
            "not" => body.with("xor", &x, -1),
            "neg" => self.sum("sub", &x.like(0), &x, None),
            "inc" | "dec" => {
                let carry = self.flags.carry.take();
                let opcode = if mnemonic == "inc" { "add" } else { "sub" };
                let result = self.sum(opcode, &x, &x.like(1), None);
                self.flags.carry = carry;
                result
            }
            "bswap" if x.bits() >= 32 => body.intrinsic("bswap", &[&x]),
            _ => body.integer(&self.flags.test(body, mnemonic.strip_prefix("set")?)?, 8),
        })
    }

    fn binary(&mut self, mnemonic: &str, target: &Operand, source: &Operand) -> Option<Term> {
        let (body, a) = (self.body, self.registers.integer(target)?);
        let b = self.registers.read(source, &a.shape)?;
        Some(match mnemonic {
            "mov" => b,
            "movzx" => body.cast("zext", &self.registers.integer(source)?, &a.shape),
            "movsx" | "movsxd" => body.cast("sext", &self.registers.integer(source)?, &a.shape),
            "and" | "or" | "xor" => {
                let result = body.binary(mnemonic, &a, &b);
                self.flags = Flags::of_logic(&result);
                result
            }
            "add" | "sub" => self.sum(mnemonic, &a, &b, None),
            "adc" => self.sum("add", &a, &b, Some(self.flags.carry.clone()?)),
            "sbb" => self.sum("sub", &a, &b, Some(self.flags.carry.clone()?)),
            _ => body.select(&self.flags.test(body, mnemonic.strip_prefix("cmov")?)?, &b, &a),
        })
    }

    fn sum(&mut self, opcode: &str, a: &Term, b: &Term, carry: Option<Term>) -> Term {
        let body = self.body;
        let mut result = body.binary(opcode, a, b);
        if let Some(carry) = carry {
            result = body.binary(opcode, &result, &body.integer(&carry, a.bits()));
        }
        self.flags = Flags::of_sum(body, opcode == "sub", [a, b, &result]);
        result
    }

    /// `mul` and `div`, whose wide operand is in `rdx` and `rax`.
    fn double_width(&mut self, mnemonic: &str, source: &Operand) -> Option<()> {
        // The forms for bytes use `ah` instead.
        let (body, source) =
            (self.body, self.registers.integer(source).filter(|it| it.bits() > 8)?);
        let bits = source.bits();
        let [rax, rdx] =
            ["rax", "rdx"].map(|it| Operand::Register(Register::Named(it.into()), bits));
        let (low, high) = (self.registers.integer(&rax)?, self.registers.integer(&rdx)?);
        let [wide_low, wide_high, operand] =
            [&low, &high, &source].map(|it| body.integer(it, 2 * bits));
        let (low, high) = if mnemonic == "mul" {
            let product = body.binary("mul", &wide_low, &operand);
            let high = body.with("lshr", &product, bits);
            self.flags = Flags::of_product(body.compare("icmp ne", &high, &high.like(0)));
            (product, high)
        } else {
            // The processor faults if the divisor is zero or the quotient does not fit.
            body.run_if(&body.compare("icmp uge", &high, &source), "call void @llvm.trap()");
            let dividend = body.binary("or", &body.with("shl", &wide_high, bits), &wide_low);
            let quotient = body.binary("udiv", &dividend, &operand);
            let remainder = body.binary("sub", &dividend, &body.binary("mul", &quotient, &operand));
            self.flags = Flags::default();
            (quotient, remainder)
        };
        self.registers.write(&rax, body.integer(&low, bits))?;
        self.registers.write(&rdx, body.integer(&high, bits))
    }

    fn vector(&self, mnemonic: &str, target: &Operand, source: &Operand) -> Option<Term> {
        let body = self.body;
        let root =
            |bits| Some(square_root(body, &self.registers.read(source, &Shape::float(bits))?));
        let each = |bits, lane: &dyn Fn(&Term, &Term) -> Term| {
            let shape = Shape::integer(bits).times(128 / bits);
            let [a, b] =
                [target, source].map(|it| Some(body.split(&self.registers.read(it, &shape)?)));
            Some(body.insert(&shape.zero(), a?.iter().zip(&b?).map(|(a, b)| lane(a, b))))
        };
        let equal =
            |a: &Term, b: &Term| body.cast("sext", &body.compare("icmp eq", a, b), &a.shape);
        match mnemonic {
            "sqrtss" => root(32),
            "sqrtsd" => root(64),
            "pand" | "por" | "pxor" => each(32, &|a, b| body.binary(&mnemonic[1..], a, b)),
            "pcmpeqb" => each(8, &equal),
            "pcmpeqw" => each(16, &equal),
            "pcmpeqd" => each(32, &equal),
            "pmovmskb" => {
                let bytes = body.split(&self.registers.read(source, &Shape::integer(8).times(16))?);
                let mask = self.registers.integer(target)?.like(0);
                Some(bytes.iter().zip(0..).fold(mask, |mask, (byte, at)| {
                    let sign = body.reinterpret(&body.is_negative(byte), &mask.shape);
                    body.binary("or", &mask, &body.with("shl", &sign, at))
                }))
            }
            _ => None,
        }
    }

    fn store(&self, target: &Operand, source: &Operand) -> Option<()> {
        let (address, value) = (self.registers.address(target)?, self.registers.integer(source)?);
        // Only the vectors' forms fault at an address that is not aligned.
        let (value, align) = match value.bits() {
            128 => (self.body.reinterpret(&value, &Shape::integer(32).times(4)), 16),
            _ => (value, 1),
        };
        self.body.run(format!("store {value}, {address}, align {align}"));
        Some(())
    }
}
