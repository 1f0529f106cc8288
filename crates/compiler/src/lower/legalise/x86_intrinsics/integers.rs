//! Add-with-carry, and the integer operations of SSE2 that `core::arch` does not write portably.

use crate::lower::body::{Body, Shape, Term};

/// The carry and the result of an `add` or a `sub`. Any carry in but zero counts as one.
pub(super) fn with_carry(body: &Body, opcode: &str) -> Option<Vec<Term>> {
    let [carry, a, b] = &body.arguments[..] else { return None };
    let carry_in = body.compare("icmp ne", carry, &carry.like(0));
    let [wide_a, wide_b, carry_in] = [a, b, &carry_in].map(|it| body.integer(it, 2 * a.bits()));
    let total = body.binary(opcode, &body.binary(opcode, &wide_a, &wide_b), &carry_in);
    let carry_out = body.with("and", &body.with("lshr", &total, a.bits()), 1);
    Some(vec![body.integer(&carry_out, 8), body.integer(&total, a.bits())])
}

pub(super) fn packed(body: &Body, operation: &str) -> Option<Term> {
    let ([first, second], result) = (&body.arguments[..], body.result_shapes().pop()?) else {
        return None;
    };
    let (a, b, (count, lane)) = (body.split(first), body.split(second), result.lanes());
    let pairs = || a.iter().zip(&b);
    let lanes = match operation {
        "packsswb" | "packssdw" => {
            let limit = 1 << (lane.bits() - 1);
            a.iter().chain(&b).map(|x| saturate(body, x, [-limit, limit - 1], &lane)).collect()
        }
        "packuswb" => a.iter().chain(&b).map(|x| saturate(body, x, [0, 255], &lane)).collect(),
        "pmadd" => {
            let widen = |x| body.cast("sext", x, &lane);
            sums(body, pairs().map(|(a, b)| body.binary("mul", &widen(a), &widen(b))), count)
        }
        "psad" => {
            let distances = pairs().map(|(a, b)| {
                let [a, b] = [a, b].map(|it| body.integer(it, 32));
                let [high, low] = ["umax", "umin"].map(|it| body.intrinsic(it, &[&a, &b]));
                body.binary("sub", &high, &low)
            });
            sums(body, distances, count).iter().map(|sum| body.integer(sum, 64)).collect()
        }
        "psll" => shift(body, "shl", &a, second),
        "psrl" => shift(body, "lshr", &a, second),
        "psra" => shift(body, "ashr", &a, second),
        _ => return None,
    };
    Some(body.insert(&result.zero(), lanes))
}

fn saturate(body: &Body, x: &Term, [low, high]: [i32; 2], to: &Shape) -> Term {
    let raised = body.intrinsic("smax", &[x, &x.like(low)]);
    body.reinterpret(&body.intrinsic("smin", &[&raised, &x.like(high)]), to)
}

/// Adds up neighbours, so that `count` sums are left.
fn sums(body: &Body, terms: impl Iterator<Item = Term>, count: u32) -> Vec<Term> {
    let terms: Vec<_> = terms.collect();
    let add = |sum: Term, term: Term| body.binary("add", &sum, &term);
    let groups = terms.chunks(terms.len() / count as usize);
    groups.filter_map(|group| group.iter().cloned().reduce(add)).collect()
}

/// All 64 low bits of `counts` are the count, and one past the lane's width shifts every bit out.
fn shift(body: &Body, opcode: &str, lanes: &[Term], counts: &Term) -> Vec<Term> {
    let (count, bits) = (body.integer(counts, 64), lanes[0].bits());
    let fits = body.compare("icmp ult", &count, &count.like(bits));
    let count = body.integer(&body.select(&fits, &count, &count.like(bits - 1)), bits);
    let shift = |lane: &Term| {
        let shifted = body.binary(opcode, lane, &count);
        if opcode == "ashr" { shifted } else { body.select(&fits, &shifted, &lane.like(0)) }
    };
    lanes.iter().map(shift).collect()
}
