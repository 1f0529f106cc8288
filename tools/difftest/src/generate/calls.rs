//! Calls that are not inlined: direct, through pointers and trait objects, and recursive.

use super::{Generator, Scope};
use crate::program::Expr;
use crate::types::{Scalar, Type, commas};

/// Each passes aggregates in its own way.
pub(super) const ABIS: [&str; 5] = ["Rust", "C", "C-unwind", "sysv64", "win64"];

impl Generator {
    pub(super) fn call(&mut self, ty: &Type, scope: &Scope) -> Expr {
        let mut types: Vec<_> = (0..self.random.usize(1..4)).map(|_| self.any_type(1)).collect();
        types.push(self.integer().into());
        let parameters: Vec<_> = types.iter().map(|it| self.variable(it.clone())).collect();
        let declared = commas(parameters.iter().map(|(name, ty)| format!("{name}: {ty}")));
        let (given, pointer) =
            (commas(vec!["$"; types.len()]), format!("({}) -> {ty}", commas(&types)));
        let (name, nested) = (self.name("f"), Scope::nested(&parameters));
        let abi = if self.chance(40) { "Rust" } else { self.pick(&ABIS) };
        let function = |name: &str| format!("extern {abi:?} fn {name}({declared}) -> {ty} {{ $ }}");
        let arguments = |this: &mut Self, scope: &Scope| -> Vec<_> {
            types.iter().map(|ty| this.expr(ty, scope, 1)).collect()
        };

        let (template, children) = match self.random.u8(..7) {
            0 | 1 => (
                format!("#[inline(never)] {} {name}({given})", function(&name)),
                vec![self.expr(ty, &nested, 2)],
            ),
            2 | 3 => (
                format!(
                    "{} {} static TABLE: [extern {abi:?} fn{pointer}; 2] = [first, second]; TABLE[$ % 2]({given})",
                    function("first"),
                    function("second")
                ),
                vec![self.expr(ty, &nested, 2), self.expr(ty, &nested, 2), self.position(scope)],
            ),
            4 => {
                let own = [(); 2].map(|()| {
                    let ty = self.any_type(1);
                    self.variable(ty)
                });
                let kind = |(at, (field, own)): (usize, &(String, Type))| {
                    format!(
                        "struct Kind{at}({own}); impl Method for Kind{at} {{ \
                         fn call(&self, {declared}) -> {ty} {{ let {field} = self.0; $ }} }}"
                    )
                };
                let kinds: String = own.iter().enumerate().map(kind).collect();
                let mut children = Vec::from(
                    own.each_ref()
                        .map(|it| self.expr(ty, &nested.with(std::slice::from_ref(it)), 2)),
                );
                children.extend(own.map(|(_, ty)| self.expr(&ty, scope, 0)));
                children.push(self.position(scope));
                let template = format!(
                    "trait Method {{ fn call(&self, {declared}) -> {ty}; }} {kinds} \
                     let {name} = (Kind0($), Kind1($)); \
                     let result = [&{name}.0 as &dyn Method, &{name}.1][$ % 2].call({given}); result"
                );
                (template, children)
            }
            5 => {
                let captures = scope.with(&parameters);
                let template = format!(
                    "let {name} = (|{declared}| -> {ty} {{ $ }}, move |{declared}| -> {ty} {{ $ }}); \
                     let result = [&{name}.0 as &dyn Fn{pointer}, &{name}.1][$ % 2]({given}); result"
                );
                (
                    template,
                    vec![
                        self.expr(ty, &captures, 2),
                        self.expr(ty, &captures, 2),
                        self.position(scope),
                    ],
                )
            }
            _ => {
                let results = [self.variable(ty.clone()), self.variable(ty.clone())];
                let [(first, _), (second, _)] = &results;
                let template = format!(
                    "extern {abi:?} fn {name}(depth: usize, {declared}) -> {ty} {{ \
                     if depth == 0 {{ return $; }} let {first} = {name}(depth - 1, {given}); \
                     let {second} = if $ {{ {name}(depth - 1, {given}) }} else {{ {first} }}; $ }} \
                     {name}($ % 5, {given})"
                );
                let children = [
                    vec![self.expr(ty, &nested, 1)],
                    arguments(self, &nested),
                    vec![self.expr(&Scalar::BOOL.into(), &nested, 1)],
                    arguments(self, &nested),
                    vec![self.expr(ty, &nested.with(&results), 2), self.position(scope)],
                ];
                (template, children.concat())
            }
        };
        scope.node(
            ty.clone(),
            format!("{{ {template} }}"),
            [children, arguments(self, scope)].concat(),
        )
    }
}
