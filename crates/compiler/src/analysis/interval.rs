//! The least and the greatest that an integer may be, and what operations make of those.

use crate::llvm::Predicate;

/// Both ends are included, and read as signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Interval {
    pub(crate) low: i128,
    pub(crate) high: i128,
}

impl Interval {
    pub(crate) const U32: Self = Self::up_to(u32::MAX as i128);
    pub(crate) const I32: Self = Self::of_width(32);

    pub(crate) const fn up_to(high: i128) -> Self {
        Self { low: 0, high }
    }

    /// All that an integer of 1 to 64 bits can be.
    pub(crate) const fn of_width(bits: u32) -> Self {
        Self { low: -(1 << (bits - 1)), high: (1 << (bits - 1)) - 1 }
    }

    pub(crate) fn of_constant(pattern: u64, bits: u32) -> Self {
        let number = i128::from((pattern << (64 - bits)).cast_signed() >> (64 - bits));
        Self { low: number, high: number }
    }

    pub(crate) fn is_within(self, other: Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    pub(crate) fn hull(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// What both allow. If that is nothing, the code never runs, and any answer is right.
    pub(crate) fn meet(self, other: Self) -> Self {
        let both = Self { low: self.low.max(other.low), high: self.high.min(other.high) };
        if both.low <= both.high { both } else { self }
    }

    /// The same bits, read as unsigned.
    pub(crate) fn unsigned(self, bits: u32) -> Self {
        match self {
            Self { low: 0.., .. } => self,
            Self { high: ..0, low } => {
                Self { low: low + (1 << bits), high: self.high + (1 << bits) }
            }
            _ => Self::up_to((1 << bits) - 1),
        }
    }

    /// An exact result as an integer of that width has it, which is anything if it may wrap.
    pub(crate) fn wrapped(self, bits: u32) -> Self {
        let all = Self::of_width(bits);
        if self.is_within(all) { self } else { all }
    }

    /// The results of an operation that is monotonic in each operand.
    fn corners(self, other: Self, operation: fn(i128, i128) -> i128) -> Self {
        let pairs =
            [self.low, self.high].into_iter().flat_map(|a| [(a, other.low), (a, other.high)]);
        let results = pairs.map(|(a, b)| operation(a, b)).map(|it| Self { low: it, high: it });
        results.reduce(Self::hull).expect("there are four")
    }

    /// The result of an instruction or an intrinsic, by its name in text IR.
    pub(crate) fn after(name: &str, [a, b]: [Self; 2], bits: u32) -> Self {
        let (x, y) = (a.unsigned(bits), b.unsigned(bits));
        let is_count = b.is_within(Self::up_to(i128::from(bits) - 1));
        let exact = match name {
            "add" => a.corners(b, |a, b| a + b),
            "sub" => a.corners(b, |a, b| a - b),
            "mul" => a.corners(b, |a, b| a * b),
            "shl" if is_count => a.corners(b, |a, b| a << b),
            "ashr" if is_count => a.corners(b, |a, b| a >> b),
            "lshr" if is_count => x.corners(b, |a, b| a >> b),
            "udiv" => x.corners(y, |a, b| a / b.max(1)),
            "urem" => Self::up_to(x.high.min((y.high - 1).max(0))),
            "and" => Self::up_to(x.high.min(y.high)),
            "or" | "xor" => {
                let ones = (x.high | y.high).checked_ilog2().map_or(0, |top| (2 << top) - 1);
                Self::up_to(ones.min(x.high + y.high))
            }
            "smin" => a.corners(b, i128::min),
            "smax" => a.corners(b, i128::max),
            "umin" if a.low < 0 && b.low < 0 => a.hull(b),
            "umax" if a.low < 0 || b.low < 0 => a.hull(b),
            "umin" => x.corners(y, i128::min),
            "umax" => x.corners(y, i128::max),
            "uadd.sat" => x.corners(y, |a, b| a + b),
            "usub.sat" => x.corners(y, |a, b| (a - b).max(0)),
            _ => Self::of_width(bits),
        };
        exact.wrapped(bits)
    }

    /// What is left of it where `self PREDICATE other` holds.
    pub(crate) fn where_it_is(self, predicate: Predicate, other: Self) -> Self {
        use Predicate::*;
        let gap = i128::from(matches!(predicate, Ult | Ugt | Slt | Sgt));
        let is_single = other.low == other.high;
        self.meet(match predicate {
            Eq => other,
            Ne if is_single && other.low == self.low => Self { low: self.low + 1, ..self },
            Ne if is_single && other.high == self.high => Self { high: self.high - 1, ..self },
            Slt | Sle => Self { high: other.high - gap, ..self },
            Sgt | Sge => Self { low: other.low + gap, ..self },
            Ult | Ule if other.low >= 0 => Self::up_to(other.high - gap),
            Ugt | Uge if other.low >= 0 && self.low >= 0 => Self { low: other.low + gap, ..self },
            _ => self,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An interval of bytes, and one of its members.
    fn sample(random: &mut fastrand::Rng) -> (Interval, i8) {
        let (centre, reach) = (random.i8(..) >> random.u32(..8), random.i8(0..) >> random.u32(..8));
        let (low, high) = (centre.saturating_sub(reach), centre.saturating_add(reach));
        let member = random.choice([low, high, centre]).unwrap();
        (Interval { low: low.into(), high: high.into() }, member)
    }

    fn holds(interval: Interval, number: i8) -> bool {
        (interval.low..=interval.high).contains(&number.into())
    }

    #[test]
    fn each_result_lies_in_its_interval() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..50_000 {
            let [(left, a), (right, b)] = [sample(&mut random), sample(&mut random)];
            let (x, y) = (a.cast_unsigned(), b.cast_unsigned());
            let signed = [
                ("add", Some(a.wrapping_add(b))),
                ("sub", Some(a.wrapping_sub(b))),
                ("mul", Some(a.wrapping_mul(b))),
                ("shl", a.checked_shl(y.into())),
                ("ashr", a.checked_shr(y.into())),
                ("and", Some(a & b)),
                ("or", Some(a | b)),
                ("xor", Some(a ^ b)),
                ("smin", Some(a.min(b))),
                ("smax", Some(a.max(b))),
            ];
            let unsigned = [
                ("lshr", x.checked_shr(y.into())),
                ("udiv", x.checked_div(y)),
                ("urem", x.checked_rem(y)),
                ("umin", Some(x.min(y))),
                ("umax", Some(x.max(y))),
                ("uadd.sat", Some(x.saturating_add(y))),
                ("usub.sat", Some(x.saturating_sub(y))),
            ];
            let unsigned = unsigned.map(|(name, it)| (name, it.map(u8::cast_signed)));
            for (name, result) in signed.into_iter().chain(unsigned) {
                let interval = Interval::after(name, [left, right], 8);
                assert!(
                    result.is_none_or(|it| holds(interval, it)),
                    "{name} {a}, {b}: {interval:?}"
                );
            }
        }
    }

    #[test]
    fn a_comparison_that_holds_rules_out_no_value_for_which_it_does() {
        use Predicate::*;
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..50_000 {
            let [(left, a), (right, b)] = [sample(&mut random), sample(&mut random)];
            let (x, y) = (a.cast_unsigned(), b.cast_unsigned());
            let outcomes = [(Eq, a == b), (Slt, a < b), (Sle, a <= b), (Ult, x < y), (Ule, x <= y)];
            for (predicate, outcome) in outcomes {
                let predicate = if outcome { predicate } else { predicate.negated() };
                assert!(holds(left.where_it_is(predicate, right), a), "{a} {predicate:?} {b}");
                assert!(
                    holds(right.where_it_is(predicate.swapped(), left), b),
                    "{a} {predicate:?} {b}"
                );
            }
        }
    }

    #[test]
    fn an_index_is_below_its_length() {
        let index = Interval::of_width(64).where_it_is(Predicate::Ult, Interval::up_to(100));
        assert_eq!(Interval::after("shl", [index, Interval::up_to(2)], 64), Interval::up_to(396));
    }
}
