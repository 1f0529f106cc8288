//! Tuples, arrays, structs and enums: their types, their values and their parts.

use super::{Generator, Scope};
use crate::program::Expr;
use crate::types::{Scalar, Type, commas};

impl Generator {
    pub(super) fn any_type(&mut self, depth: u32) -> Type {
        if depth == 0 || self.chance(35) {
            return self.scalar().into();
        }
        if !self.types.is_empty() && self.chance(25) {
            return self.types[self.random.usize(..self.types.len())].clone();
        }
        let parts = |this: &mut Self, least, most| -> Vec<_> {
            (0..this.random.usize(least..=most)).map(|_| this.any_type(depth - 1)).collect()
        };
        let ty = match self.random.u8(..7) {
            0 => Type::Tuple(parts(self, 2, 3)),
            1 => Type::Array(self.scalar(), self.random.usize(1..9)),
            2 => Type::Option(self.any_type(depth - 1).into()),
            3 => Type::NonZero(self.integer()),
            4 => Type::Enum { variants: parts(self, 1, 3), name: self.name("Enum") },
            _ => {
                let fields = parts(self, 1, 4);
                let reprs = ["Rust", "C", "C", "align(16)", "C, align(32)", "C, packed"];
                // A packed struct may hold no over-aligned one.
                let is_flat = fields.iter().all(|field| matches!(field, Type::Scalar(_)));
                let repr = self.pick(&reprs[..if is_flat { 6 } else { 5 }]);
                Type::Struct { name: self.name("Struct"), repr, fields }
            }
        };
        self.types.push(ty.clone());
        ty
    }

    /// A value of a type that is not a scalar.
    pub(super) fn aggregate(&mut self, ty: &Type, scope: &Scope, depth: u32) -> Expr {
        let known: Vec<_> = scope.variables.iter().filter(|it| it.1 == *ty).collect();
        if !known.is_empty() && self.chance(50) {
            let variable = scope.node(ty.clone(), &self.pick(&known).0, Vec::new());
            if depth == 0 {
                return variable;
            }
            let [test, other] =
                [Scalar::BOOL.into(), ty.clone()].map(|it| self.operand(it, scope, depth));
            return scope.node(ty.clone(), "if $ { $ } else { $ }", vec![test, variable, other]);
        }
        let holes = |count| commas(vec!["$"; count]);
        let (template, parts) = match ty {
            Type::Scalar(_) => unreachable!("{ty} is no aggregate"),
            Type::Tuple(fields) => (format!("({})", holes(fields.len())), fields.clone()),
            Type::Struct { name, fields, .. } => {
                (format!("{name}({})", holes(fields.len())), fields.clone())
            }
            Type::Array(element, len @ ..=3) => {
                (format!("[{}]", holes(*len)), vec![(*element).into(); *len])
            }
            Type::Array(element, len) => return self.array(*element, *len, scope),
            Type::NonZero(inner) => ("NonZero::new($)".to_owned(), vec![(*inner).into()]),
            Type::Option(inner) => (
                "if $ { Some($) } else { None }".to_owned(),
                vec![Scalar::BOOL.into(), (**inner).clone()],
            ),
            Type::Enum { name, variants } => {
                let arms =
                    commas((0..variants.len()).map(|at| format!("{at} => {name}::V{at}($)")));
                let template =
                    format!("match $ % {} {{ {arms}, _ => {name}::Empty }}", variants.len() + 1);
                (template, [&[Scalar::U32.into()], &variants[..]].concat())
            }
        };
        let children = parts.into_iter().map(|part| self.operand(part, scope, depth)).collect();
        scope.node(ty.clone(), template, children)
    }

    /// An array whose elements depend on their place.
    pub(super) fn array(&mut self, element: Scalar, len: usize, scope: &Scope) -> Expr {
        let place = self.variable(Scalar::USIZE);
        let template = format!("std::array::from_fn::<{element}, {len}, _>(|{}| $)", place.0);
        let value = self.expr(&element.into(), &scope.with(&[place]), 1);
        scope.node(Type::Array(element, len), template, vec![value])
    }

    /// Some part of a value, as the type `wanted`.
    pub(super) fn project(&mut self, value: Expr, wanted: Scalar, scope: &Scope) -> Expr {
        let inside = |this: &mut Self, ty: &Type| {
            let (name, ty) = this.variable(ty.clone());
            (this.project(scope.node(ty, &name, Vec::new()), wanted, scope), name)
        };
        let part = match value.ty.clone() {
            Type::Scalar(own) => return self.cast(value, own, wanted, scope),
            Type::Tuple(fields) | Type::Struct { fields, .. } => {
                let at = self.random.usize(..fields.len());
                // The braces copy it, as a packed field cannot be borrowed.
                scope.node(fields[at].clone(), format!("{{ $.{at} }}"), vec![value])
            }
            Type::Array(element, len) => {
                scope.node(element, format!("$[$ % {len}]"), vec![value, self.position(scope)])
            }
            Type::NonZero(inner) => scope.node(
                inner,
                format!("$.map_or({}, NonZero::get)", self.literal(inner)),
                vec![value],
            ),
            Type::Option(inner) => {
                let ((part, name), other) = (inside(self, &inner), self.literal(wanted));
                scope.node(
                    wanted,
                    format!("match $ {{ Some({name}) => $, None => {other} }}"),
                    vec![value, part],
                )
            }
            Type::Enum { name, variants } => {
                let (parts, names): (Vec<_>, Vec<_>) =
                    variants.iter().map(|it| inside(self, it)).unzip();
                let arms = commas(
                    names.iter().zip(0..).map(|(it, at)| format!("{name}::V{at}({it}) => $")),
                );
                let template =
                    format!("match $ {{ {arms}, {name}::Empty => {} }}", self.literal(wanted));
                scope.node(wanted, template, [vec![value], parts].concat())
            }
        };
        self.project(part, wanted, scope)
    }
}
