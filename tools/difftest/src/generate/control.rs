//! Branches, loops, tables, slices and local atomics.

use super::{Generator, Scope};
use crate::program::Expr;
use crate::types::{Scalar, commas};

/// Each changes the array `ARRAY`. `?` is an index into it and `$` an element.
const SLICE_OPERATIONS: [&str; 8] = [
    "ARRAY[?] = $",
    "ARRAY.swap(?, ?)",
    "ARRAY[?..].reverse()",
    "ARRAY[..?].fill($)",
    "ARRAY.copy_within(?.., 0)",
    "ARRAY.copy_within(..?, 1)",
    "ARRAY.rotate_right(?)",
    "if ARRAY[..?] == ARRAY[?..] { ARRAY[0] = $ }",
];

const ATOMIC_OPERATIONS: [&str; 7] =
    ["swap", "fetch_add", "fetch_sub", "fetch_xor", "fetch_nand", "fetch_min", "fetch_max"];

impl Generator {
    pub(super) fn control(&mut self, ty: Scalar, scope: &Scope, depth: u32) -> Expr {
        match self.random.u8(..if depth > 1 { 18 } else { 10 }) {
            0..6 => self.fill(ty, "if $c { $x } else { $d }", ty, scope, depth),
            6 => self.fill(ty, "std::hint::black_box($x)", ty, scope, depth),
            7 | 8 => self.switch(ty, scope, depth),
            9 => self.table(ty, scope),
            10..14 => self.repeat(ty, scope),
            14 if ty.is_integer() && ty.bits() < 128 => self.atomic(ty, scope),
            _ => self.slice(ty, scope),
        }
    }

    fn switch(&mut self, ty: Scalar, scope: &Scope, depth: u32) -> Expr {
        let arms = "{ 0 => $x, 1 | 255 => #L, 2 => #L, 3 => #L, 5..=90 => $x, _ => #L }";
        let mut node = self.fill(ty, arms, ty, scope, depth - 1);
        node.template.insert_str(0, "match $ ");
        node.children.insert(0, self.operand(Scalar("u8"), scope, depth));
        node
    }

    /// A constant that holds the addresses of others.
    fn table(&mut self, ty: Scalar, scope: &Scope) -> Expr {
        let row = |len| format!("&[{}]", commas((0..len).map(|_| self.literal(ty))));
        let (rows, kind) = (commas([3, 1, 4].map(row)), self.pick(&["static", "const"]));
        let template = format!(
            "{{ {kind} ROWS: [&[{ty}]; 3] = [{rows}]; ROWS[$ % 3].get($ % 4).copied().unwrap_or({}) }}",
            self.literal(ty)
        );
        scope.node(ty, template, vec![self.position(scope), self.position(scope)])
    }

    fn repeat(&mut self, ty: Scalar, scope: &Scope) -> Expr {
        let variables = [self.variable(ty), self.variable(Scalar::USIZE)];
        let ([(sum, _), (step, _)], inner) = (&variables, scope.with(&variables));
        let range = self.pick(&[
            "(0..$ % 9)",
            "(0..=$ % 6)",
            "(0..$ % 9).rev()",
            "(1..$ % 12).step_by(3)",
            "(0..5usize)",
        ]);
        let mut children = Vec::from_iter(range.contains('$').then(|| self.position(scope)));
        children.push(self.expr(&ty.into(), scope, 0));
        let template = if self.chance(35) {
            format!("{range}.fold($, |{sum}: {ty}, {step}: usize| $)")
        } else {
            children.push(self.expr(&Scalar::BOOL.into(), &inner, 1));
            let hint =
                self.pick(&["", "", "", "cukiln::hint::unroll(1);", "cukiln::hint::unroll(2);"]);
            let exit = self.pick(&["break", "continue"]);
            format!(
                "{{ let range = {range}; let mut {sum} = $; \
                 for {step} in range {{ {hint} if $ {{ {exit} }} {sum} = $; }} {sum} }}"
            )
        };
        children.push(self.expr(&ty.into(), &inner, 2));
        scope.node(ty, template, children)
    }

    fn slice(&mut self, ty: Scalar, scope: &Scope) -> Expr {
        let (len, array) = (self.random.usize(2..10), self.name("array"));
        let steps = [(); 2].map(|()| self.pick(&SLICE_OPERATIONS)).join("; ");
        let steps = format!("{steps}; ARRAY[?]");
        let mut children = vec![self.array(ty, len, scope)];
        for hole in steps.matches(['?', '$']) {
            children.push(if hole == "?" {
                self.position(scope)
            } else {
                self.expr(&ty.into(), scope, 1)
            });
        }
        let steps = steps.replace("ARRAY", &array).replace('?', &format!("$ % {len}"));
        scope.node(ty, format!("{{ let mut {array} = $; {steps} }}"), children)
    }

    fn atomic(&mut self, ty: Scalar, scope: &Scope) -> Expr {
        let (cells, operation) = (self.name("cells"), self.pick(&ATOMIC_OPERATIONS));
        let atomic = format!("Atomic{}{}", ty.0[..1].to_uppercase(), &ty.0[1..]);
        let order = self.pick(&["Relaxed", "Acquire", "Release", "AcqRel", "SeqCst"]);
        let template = format!(
            "{{ let {cells} = [$x, $x].map({atomic}::new); \
             let old = {cells}[$n as usize % 2].{operation}($x, Ordering::{order}); \
             let _ = {cells}[1].compare_exchange(old, $x, Ordering::{order}, Ordering::Relaxed); \
             old ^ {cells}[$n as usize % 2].load(Ordering::Acquire) }}"
        );
        self.fill(ty, &template, ty, scope, 1)
    }
}
