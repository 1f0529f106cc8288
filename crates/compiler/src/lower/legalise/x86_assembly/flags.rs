//! The status flags, and the conditions that read them.

use crate::lower::body::{Body, Shape, Term};

/// A flag is `None` where no instruction has defined it. Assembly that reads it then is refused.
#[derive(Default)]
pub(super) struct Flags {
    pub(super) carry: Option<Term>,
    overflow: Option<Term>,
    /// What the flags for zero, sign and parity describe.
    result: Option<Term>,
}

impl Flags {
    pub(super) fn of_logic(result: &Term) -> Self {
        let clear = Some(Shape::integer(1).zero());
        Self { carry: clear.clone(), overflow: clear, result: Some(result.clone()) }
    }

    pub(super) fn of_product(overflows: Term) -> Self {
        Self { carry: Some(overflows.clone()), overflow: Some(overflows), result: None }
    }

    /// After `result` was set to `a + b` or `a - b`, with or without a carry in.
    pub(super) fn of_sum(body: &Body, is_difference: bool, [a, b, result]: [&Term; 3]) -> Self {
        // `a - b = result` borrows and overflows just where `result + b = a` carries and overflows.
        let (x, sum) = if is_difference { (result, a) } else { (a, result) };
        let [x_changed, b_changed] = [x, b].map(|it| body.binary("xor", it, sum));
        let overflows = body.binary("and", &x_changed, &b_changed);
        let lost = body.binary("and", &body.binary("or", x, b), &body.with("xor", sum, -1));
        let carries = body.binary("or", &body.binary("and", x, b), &lost);
        Self {
            carry: Some(body.is_negative(&carries)),
            overflow: Some(body.is_negative(&overflows)),
            result: Some(result.clone()),
        }
    }

    /// Whether the condition that ends a mnemonic holds, such as `nz`.
    pub(super) fn test(&self, body: &Body, condition: &str) -> Option<Term> {
        let test = |condition| self.test(body, condition);
        let result = self.result.as_ref();
        Some(match condition {
            "c" | "b" => self.carry.clone()?,
            "o" => self.overflow.clone()?,
            "z" | "e" => body.compare("icmp eq", result?, &result?.like(0)),
            "s" => body.is_negative(result?),
            "po" => body.integer(&body.intrinsic("ctpop", &[&body.integer(result?, 8)]), 1),
            "be" => body.binary("or", &test("b")?, &test("e")?),
            "l" => body.binary("xor", &test("s")?, &test("o")?),
            "le" => body.binary("or", &test("l")?, &test("e")?),
            _ => {
                let opposite = match condition {
                    "p" | "pe" => "po",
                    "a" => "be",
                    "ae" => "b",
                    "g" => "le",
                    "ge" => "l",
                    _ => condition.strip_prefix('n')?,
                };
                body.with("xor", &test(opposite)?, 1)
            }
        })
    }
}
