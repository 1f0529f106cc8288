//! The CPU executor's forms of the functions that the host's C library lacks.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, PI, SQRT_2};

use super::libm::{erf, erfc};

/// A number as a rounded one, and what that rounding left out.
#[derive(Clone, Copy)]
struct Wide(f64, f64);

const WIDE_PI: Wide = Wide(PI, 1.224_646_799_147_353_2e-16);
const WIDE_FRAC_1_SQRT_2: Wide = Wide(FRAC_1_SQRT_2, -4.833_646_656_726_457e-17);

/// Enough for Newton's method to settle from either inverse's first guess.
const NEWTON_STEPS: usize = 6;

impl Wide {
    fn of(x: f64) -> Self {
        Self(x, 0.0)
    }

    fn times(self, other: Self) -> Self {
        let high = self.0 * other.0;
        Self(high, self.0.mul_add(other.0, -high) + (self.0 * other.1 + self.1 * other.0))
    }

    fn over(self, divisor: f64) -> Self {
        let high = self.0 / divisor;
        Self(high, (high.mul_add(-divisor, self.0) + self.1) / divisor)
    }

    fn plus(self, other: Self) -> Self {
        let high = self.0 + other.0;
        let taken = high - self.0;
        Self(high, (self.0 - (high - taken)) + (other.0 - taken) + self.1 + other.1)
    }
}

pub(super) fn erfcx(x: f64) -> f64 {
    if x < -27.0 {
        f64::INFINITY
    } else if x < 12.0 {
        // The exponential would magnify the rounding of the square.
        let Wide(square, rest) = Wide::of(x).times(Wide::of(x));
        let product = square.exp() * erfc(x);
        if product.is_finite() { product.mul_add(rest, product) } else { product }
    } else {
        // The asymptotic series, whose term `k` is the one before times `-(k - 1/2) / x²`.
        let series = (1..=16).rev().fold(1.0, |sum, k| 1.0 - (f64::from(k) - 0.5) / (x * x) * sum);
        series * (FRAC_2_SQRT_PI / 2.0) / x
    }
}

pub(super) fn erfinv(x: f64) -> f64 {
    if x.abs() > 0.5 {
        return erfcinv(1.0 - x.abs()).copysign(x);
    }
    let step = |y: f64, _| y - (erf(y) - x) * (y * y).exp() / FRAC_2_SQRT_PI;
    (0..NEWTON_STEPS).fold(x / FRAC_2_SQRT_PI, step)
}

pub(super) fn erfcinv(x: f64) -> f64 {
    if x == 0.0 {
        f64::INFINITY
    } else if x > 1.5 {
        -erfcinv(2.0 - x)
    } else if x >= 0.5 {
        erfinv(1.0 - x)
    } else {
        // It solves `ln(erfc(y) / x) = 0`, which is nearly a parabola in `y`.
        let step = |y: f64, _| {
            let excess = if x > 1e-290 {
                ((erfc(y) - x) / x).ln_1p()
            } else {
                // `erfc` would underflow.
                erfcx(y).ln() - y.mul_add(y, x.ln())
            };
            y + excess * erfcx(y) / FRAC_2_SQRT_PI
        };
        (0..NEWTON_STEPS).fold((-x.ln()).sqrt(), step)
    }
}

pub(super) fn normcdf(x: f64) -> f64 {
    // The tail magnifies the rounding of the argument, so the slope makes up for that.
    let Wide(y, rest) = WIDE_FRAC_1_SQRT_2.times(Wide::of(-x.clamp(-40.0, 40.0)));
    0.5 * (erfc(y) - rest * FRAC_2_SQRT_PI * (-y * y).exp())
}

pub(super) fn normcdfinv(p: f64) -> f64 {
    0.0 - SQRT_2 * erfcinv(2.0 * p)
}

/// The sine of `π * x` plus some quarter turns. The reduction to an eighth of a turn is exact.
fn sine_of_half_turns(x: f64, more_quarters: i32) -> f64 {
    let within_turn = x % 2.0;
    let quarters = (2.0 * within_turn).round();
    let Wide(angle, rest) = WIDE_PI.times(Wide::of(within_turn - quarters / 2.0));
    let (sin, cos) = angle.sin_cos();
    let (sin, cos) = (sin + rest * cos, cos - rest * sin);
    [sin, cos, 0.0 - sin, -cos][(quarters as i32 + more_quarters).rem_euclid(4) as usize]
}

pub(super) fn sinpi(x: f64) -> f64 {
    if x.fract() == 0.0 { 0f64.copysign(x) } else { sine_of_half_turns(x, 0) }
}

pub(super) fn cospi(x: f64) -> f64 {
    sine_of_half_turns(x, 1)
}

pub(super) fn rsqrt(x: f64) -> f64 {
    x.sqrt().recip()
}

pub(super) fn rcbrt(x: f64) -> f64 {
    x.cbrt().recip()
}

pub(super) fn rhypot(x: f64, y: f64) -> f64 {
    // The hypotenuse may overflow, or be subnormal, where its reciprocal does neither.
    let scale = match x.abs().max(y.abs()) {
        1e300.. => 0.25,
        ..1e-300 => 16.0,
        _ => 1.0,
    };
    scale / (scale * x).hypot(scale * y)
}

/// The power series, for an order of 0 or 1. Its terms are all positive, but there may be hundreds,
/// each made from the one before.
fn bessel_i(order: f64, x: f64) -> f64 {
    let half = Wide::of(x.abs() / 2.0);
    let mut term = if order == 0.0 { Wide::of(1.0) } else { half };
    let (mut sum, mut k) = (term, 0.0);
    while term.0 > sum.0 * 1e-18 {
        k += 1.0;
        term = term.times(half.times(half).over(k * (k + order)));
        sum = sum.plus(term);
    }
    if sum.0.is_finite() { sum.0 + sum.1 } else { sum.0 }
}

pub(super) fn bessel_i0(x: f64) -> f64 {
    bessel_i(0.0, x)
}

pub(super) fn bessel_i1(x: f64) -> f64 {
    bessel_i(1.0, x).copysign(x)
}
