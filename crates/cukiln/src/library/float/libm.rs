//! The host's C maths library, which the standard library links.

unsafe extern "C" {
    pub(super) safe fn erf(x: f64) -> f64;
    pub(super) safe fn erfc(x: f64) -> f64;
    pub(super) safe fn exp10(x: f64) -> f64;
    pub(super) safe fn fdim(x: f64, y: f64) -> f64;
    pub(super) safe fn ilogb(x: f64) -> i32;
    pub(super) safe fn j0(x: f64) -> f64;
    pub(super) safe fn j1(x: f64) -> f64;
    pub(super) safe fn ldexp(x: f64, exponent: i32) -> f64;
    pub(super) safe fn logb(x: f64) -> f64;
    pub(super) safe fn remainder(x: f64, y: f64) -> f64;
    pub(super) safe fn tgamma(x: f64) -> f64;
    pub(super) safe fn y0(x: f64) -> f64;
    pub(super) safe fn y1(x: f64) -> f64;
    safe fn jn(order: i32, x: f64) -> f64;
    safe fn lgamma_r(x: f64, sign: &mut i32) -> f64;
    safe fn yn(order: i32, x: f64) -> f64;
}

/// C's own `lgamma` writes a global, on which threads would race.
pub(super) fn lgamma(x: f64) -> f64 {
    lgamma_r(x, &mut 0)
}

/// libdevice has no negative orders.
pub(super) fn first_kind(order: i32, x: f64) -> f64 {
    if order < 0 { f64::NAN } else { jn(order, x) }
}

pub(super) fn second_kind(order: i32, x: f64) -> f64 {
    if order < 0 { f64::NAN } else { yn(order, x) }
}
