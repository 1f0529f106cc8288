//! Runs of bounds checks that some threads fail, over indices that may wrap.
//!
//! Codegen merges such checks, and drops those that it takes to follow from others.

use super::{Generator, Scope};
use crate::program::Expr;
use crate::types::Scalar;

/// Indices near `BASE`, at the distance `STEP`.
const NEIGHBOURS: [&str; 8] = [
    "BASE as usize",
    "(BASE as usize).wrapping_add(STEP)",
    "(BASE as usize).wrapping_add(STEP)",
    "BASE.wrapping_add(STEP) as usize",
    "BASE.wrapping_sub(STEP) as usize",
    "(BASE | STEP) as usize",
    "BASE.wrapping_mul(STEP) as usize",
    "(BASE as usize).wrapping_mul(2).wrapping_add(STEP)",
];

/// Each gives a value, unless the index `AT` makes it panic.
const ACCESSES: [&str; 9] = [
    "bytes[AT]",
    "quads[AT]",
    "bytes[words[AT] as usize % 270]",
    "words[AT..].len()",
    "words[AT..][..2][1]",
    "words.get(AT).copied()",
    "5000 / (AT)",
    "[4u8, 8, 1, 6, 3][(AT) >> 7]",
    "{ assert!((AT) < index + 200); 1u8 }",
];

impl Generator {
    pub(super) fn checked(&mut self, scope: &Scope) -> Expr {
        let ty = Scalar(self.pick(&["usize", "usize", "u32", "u32", "i32", "u16", "u8"]));
        let (base, mut state) = (self.name("base"), "1".to_owned());
        for _ in 0..self.random.usize(2..6) {
            let access = if self.chance(65) { "words[AT]" } else { self.pick(&ACCESSES) };
            let step = self.random.u8(..6).to_string();
            let index = self.pick(&NEIGHBOURS).replace("BASE", &base).replace("STEP", &step);
            state = format!("mix({state}, ({}).digest())", access.replace("AT", &index));
        }
        let depth = self.random.u32(..3);
        let index = self.index(ty, scope, depth);
        scope.node(Scalar::U64, format!("{{ let {base} = $; {state} }}"), vec![index])
    }

    /// An index that is mostly small, and whose range the compiler may know.
    fn index(&mut self, ty: Scalar, scope: &Scope, depth: u32) -> Expr {
        if depth == 0 {
            let known = [
                "rank",
                "rank",
                "index",
                "index",
                "steps",
                "bytes[rank]",
                "$ as u8",
                "$ as i16 >> 6",
            ];
            let template = format!("({}) as {ty}", self.pick(&known));
            let value = template.contains('$').then(|| self.position(scope));
            return scope.node(ty, template, value.into_iter().collect());
        }
        let constant = if self.chance(12) {
            self.literal(ty)
        } else {
            self.pick(&[1, 2, 3, 7, 8, 100]).to_string()
        };
        let shift = self.pick(&[1, 2, 3, ty.bits() - 1]);
        let template = self.pick(&[
            format!("$.wrapping_add({constant})"),
            format!("$.wrapping_sub({constant})"),
            format!("$.wrapping_mul({constant})"),
            format!("$ | {constant}"),
            format!("$ & {constant}"),
            format!("$ << {shift}"),
            format!("$ >> {shift}"),
            "$.wrapping_add($)".to_owned(),
        ]);
        let children = template.matches('$').map(|_| self.index(ty, scope, depth - 1)).collect();
        scope.node(ty, template, children)
    }
}
