//! Makes a random program from a seed. Every program is well defined for every input.

mod aggregates;
mod blocks;
mod calls;
mod checks;
mod control;
mod operations;

use fastrand::Rng;

use crate::program::{Expr, Family, Program, Statement};
use crate::support::SLOTS;
use crate::types::{Scalar, Type};

/// The names that an expression may use.
#[derive(Clone, Default)]
struct Scope {
    variables: Vec<(String, Type)>,
    is_nested: bool,
}

impl Scope {
    /// With more variables, which are likelier to be used than the others.
    fn with(&self, variables: &[(String, Type)]) -> Self {
        let added = std::iter::repeat_n(variables, 3).flatten().cloned();
        Self { variables: self.variables.iter().cloned().chain(added).collect(), ..*self }
    }

    fn nested(variables: &[(String, Type)]) -> Self {
        Self { variables: variables.to_vec(), is_nested: true }
    }

    fn node(&self, ty: impl Into<Type>, template: impl Into<String>, children: Vec<Expr>) -> Expr {
        Expr { ty: ty.into(), template: template.into(), children, is_nested: self.is_nested }
    }
}

struct Generator {
    random: Rng,
    /// The few scalar types that most values have, so that they meet each other.
    palette: Vec<Scalar>,
    /// The aggregates so far, to use again.
    types: Vec<Type>,
    names: usize,
    calls_left: u32,
}

pub fn generate(seed: u64) -> Program {
    let mut random = Rng::with_seed(seed);
    let integers = &Scalar::INTEGERS[..if random.u8(..3) == 0 { 4 } else { 12 }];
    let mut palette: Vec<_> = (0..3).map(|_| integers[random.usize(..integers.len())]).collect();
    palette.push(Scalar::INTEGERS[random.usize(..8)]);
    palette.extend(Scalar::FLOATS.get(random.usize(..3)));
    let mut generator = Generator { random, palette, types: Vec::new(), names: 0, calls_left: 2 };

    let (family, mut scope, mut statements) = (Family::of(seed), Scope::default(), Vec::new());
    let mut bind = |scope: &mut Scope, value: Expr, slot| {
        let name = format!("v{}", statements.len());
        scope.variables.push((name.clone(), value.ty.clone()));
        statements.push(Statement { name, value, slot });
    };
    for (number, scalar) in generator.palette.iter().cycle().take(6).enumerate() {
        let input = scope.node(*scalar, scalar.input(number), Vec::new());
        bind(&mut scope, input, None);
    }
    for slot in 0..if family == Family::Values { SLOTS } else { SLOTS / 2 } {
        let value = match family {
            Family::Checks if slot % 2 == 0 => generator.checked(&scope),
            Family::Blocks if slot % 2 == 1 => generator.shared(&scope),
            _ => {
                let ty = if generator.chance(25) {
                    generator.any_type(2)
                } else {
                    generator.scalar().into()
                };
                let depth = generator.pick(&[2, 2, 3]);
                generator.expr(&ty, &scope, depth)
            }
        };
        bind(&mut scope, value, Some(slot));
    }
    let mut program = Program { family, types: generator.types, statements };
    program.prune();
    program
}

impl Generator {
    fn chance(&mut self, percent: u8) -> bool {
        self.random.u8(..100) < percent
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    /// A variable for an expression to bind.
    fn variable(&mut self, ty: impl Into<Type>) -> (String, Type) {
        (self.name("b"), ty.into())
    }

    fn integer(&mut self) -> Scalar {
        self.palette[self.random.usize(..4)]
    }

    fn scalar(&mut self) -> Scalar {
        match self.random.u8(..100) {
            0..8 => Scalar::BOOL,
            8 => Scalar::CHAR,
            9..13 => self.pick(&Scalar::FLOATS),
            13..22 => self.pick(&Scalar::INTEGERS),
            _ => self.palette[self.random.usize(..self.palette.len())],
        }
    }

    fn literal(&mut self, ty: Scalar) -> String {
        if ty.is_float() {
            let named = ["NAN", "INFINITY", "MIN", "MIN_POSITIVE", "EPSILON"];
            let numbers = [
                "0.0", "-0.0", "1.0", "-1.0", "0.5", "2.0", "0.3", "-7.5", "255.0", "3e9", "1e-39",
            ];
            return if self.chance(25) {
                format!("{ty}::{}", self.pick(&named))
            } else {
                format!("({}{ty})", self.pick(&numbers))
            };
        }
        if !ty.is_integer() {
            let choices =
                if ty == Scalar::BOOL { ["true", "false"] } else { ["'ß'", "char::MAX"] };
            return self.pick(&choices).to_owned();
        }
        let (unused, bit) = (128 - ty.bits(), 1u128 << self.random.u32(..ty.bits()));
        let (sign_bit, any) = (1 << (ty.bits() - 1), self.random.u128(..));
        let edges = [0, 1, 2, 3, 10, 255, u128::MAX, bit, bit - 1, sign_bit, sign_bit - 1];
        let others = [any, any % 64, !(any % 200)];
        let value = if self.chance(70) { self.pick(&edges) } else { self.pick(&others) } << unused;
        if ty.is_signed() {
            format!("({}{ty})", value.cast_signed() >> unused)
        } else {
            format!("{}{ty}", value >> unused)
        }
    }

    fn cast(&mut self, value: Expr, from: Scalar, to: Scalar, scope: &Scope) -> Expr {
        let template = match (from, to) {
            _ if from == to => return value,
            (Scalar::BOOL | Scalar::CHAR, _) if to.is_float() => format!("$ as u32 as {to}"),
            (_, Scalar::BOOL) => format!("$ > {}", self.literal(from)),
            (_, Scalar::CHAR) => "char::from_u32($ as u32).unwrap_or('?')".to_owned(),
            _ => format!("$ as {to}"),
        };
        scope.node(to, template, vec![value])
    }

    /// A variable, a part of one, or a literal.
    fn leaf(&mut self, ty: Scalar, scope: &Scope) -> Expr {
        if scope.variables.is_empty() || self.chance(10) {
            return scope.node(ty, self.literal(ty), Vec::new());
        }
        let alike: Vec<_> =
            scope.variables.iter().filter(|it| it.1 == ty.into()).cloned().collect();
        let is_alike = !alike.is_empty() && self.chance(70);
        let (name, own) = self.pick(if is_alike { &alike } else { &scope.variables });
        self.project(scope.node(own, name, Vec::new()), ty, scope)
    }

    /// A `usize`, for the caller to bring into range.
    fn position(&mut self, scope: &Scope) -> Expr {
        let mut scalars = scope.clone();
        scalars.variables.retain(|(_, ty)| matches!(ty, Type::Scalar(_)));
        self.leaf(Scalar::USIZE, &scalars)
    }

    /// An operand of something that is `depth` levels high.
    fn operand(&mut self, ty: impl Into<Type>, scope: &Scope, depth: u32) -> Expr {
        let lower = if self.chance(30) { 2 } else { 1 };
        self.expr(&ty.into(), scope, depth.saturating_sub(lower))
    }

    fn expr(&mut self, ty: &Type, scope: &Scope, depth: u32) -> Expr {
        if depth > 1 && self.calls_left > 0 && self.chance(6) {
            self.calls_left -= 1;
            return self.call(ty, scope);
        }
        let Type::Scalar(scalar) = *ty else { return self.aggregate(ty, scope, depth) };
        if depth == 0 {
            self.leaf(scalar, scope)
        } else if self.chance(17) {
            self.control(scalar, scope, depth)
        } else if scalar == Scalar::CHAR || self.chance(17) {
            let from = self.scalar();
            let value = self.operand(from, scope, depth);
            self.cast(value, from, scalar, scope)
        } else {
            self.operation(scalar, scope, depth)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_gives_one_program_whose_holes_are_all_filled() {
        for seed in 0..300 {
            let program = generate(seed);
            assert_eq!(program.to_string(), generate(seed).to_string());
            for node in program.statements.iter().flat_map(|it| it.value.nodes()) {
                assert_eq!(node.template.matches('$').count(), node.children.len(), "{node}");
            }
        }
    }

    #[test]
    fn a_few_hundred_programs_cover_the_language() {
        let text: String = (0..400).map(|seed| generate(seed).to_string()).collect();
        let scalars =
            Scalar::INTEGERS.into_iter().chain(Scalar::FLOATS).map(|it| format!(": {it} ="));
        let abis = calls::ABIS.into_iter().map(|abi| format!("extern {abi:?} fn"));
        let others =
            ["enum ", "packed", "&dyn", "for ", "sync_threads", "words[", "NonZero", "Atomic"];
        for part in scalars.chain(abis).chain(others.map(String::from)) {
            assert!(text.contains(&part), "no program has {part}");
        }
    }
}
