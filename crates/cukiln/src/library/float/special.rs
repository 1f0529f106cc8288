//! The functions of libdevice that Rust's standard library lacks.

use super::{host, libm};
use crate::library::arch::is_gpu;

/// Calls a function of libdevice on a GPU, and evaluates `$host` elsewhere.
macro_rules! either {
    ($symbol:expr, ($($argument:ident: $ty:ty),*) -> $result:ty, $host:expr) => {{
        #[cukiln_macros::device]
        unsafe extern "C" {
            #[link_name = $symbol]
            safe fn in_libdevice($($argument: $ty),*) -> $result;
        }
        if is_gpu() { in_libdevice($($argument),*) } else { $host }
    }};
}

/// Each row defines both widths. The host works in `f64`, and rounds that to `f32`.
macro_rules! functions {
    ($(
        $(#[$doc:meta])*
        $single:ident, $double:ident = $symbol:literal
        ($($x:ident),+ $([$integer:ident])?), $host:path;
    )*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $single($($x: f32),+ $(, $integer: i32)?) -> f32 {
            either!(
                concat!("__nv_", $symbol, "f"),
                ($($x: f32),+ $(, $integer: i32)?) -> f32,
                $host($($x.into()),+ $(, $integer)?) as f32
            )
        }

        $(#[$doc])*
        #[inline]
        pub fn $double($($x: f64),+ $(, $integer: i32)?) -> f64 {
            either!(
                concat!("__nv_", $symbol),
                ($($x: f64),+ $(, $integer: i32)?) -> f64,
                $host($($x),+ $(, $integer)?)
            )
        }
    )*};
}

// An argument in brackets is an `i32`.
functions! {
    /// The error function.
    erf_f32, erf_f64 = "erf"(x), libm::erf;
    /// `1 - erf(x)`, which stays accurate where it is small.
    erfc_f32, erfc_f64 = "erfc"(x), libm::erfc;
    /// `exp(x * x) * erfc(x)`, which does not underflow for a large `x`.
    erfcx_f32, erfcx_f64 = "erfcx"(x), host::erfcx;
    /// The inverse of `erf`: infinite at -1 and 1, and NaN beyond.
    erfinv_f32, erfinv_f64 = "erfinv"(x), host::erfinv;
    /// The inverse of `erfc`: infinite at 0 and 2, and NaN beyond.
    erfcinv_f32, erfcinv_f64 = "erfcinv"(x), host::erfcinv;
    /// The probability that a standard normal variable is at most `x`.
    normcdf_f32, normcdf_f64 = "normcdf"(x), host::normcdf;
    /// The inverse of `normcdf`: infinite at 0 and 1, and NaN beyond.
    normcdfinv_f32, normcdfinv_f64 = "normcdfinv"(p), host::normcdfinv;
    /// The gamma function: infinite at zero, and NaN at a negative integer.
    tgamma_f32, tgamma_f64 = "tgamma"(x), libm::tgamma;
    /// The natural logarithm of the gamma function's magnitude.
    lgamma_f32, lgamma_f64 = "lgamma"(x), libm::lgamma;
    /// The sine of `π * x`, with no rounding of that product.
    sinpi_f32, sinpi_f64 = "sinpi"(x), host::sinpi;
    /// The cosine of `π * x`, with no rounding of that product.
    cospi_f32, cospi_f64 = "cospi"(x), host::cospi;
    /// 10 to the power `x`.
    exp10_f32, exp10_f64 = "exp10"(x), libm::exp10;
    /// The reciprocal of the square root.
    rsqrt_f32, rsqrt_f64 = "rsqrt"(x), host::rsqrt;
    /// The reciprocal of the cube root.
    rcbrt_f32, rcbrt_f64 = "rcbrt"(x), host::rcbrt;
    /// `1 / sqrt(x * x + y * y)`, with no overflow or underflow on the way.
    rhypot_f32, rhypot_f64 = "rhypot"(x, y), host::rhypot;
    /// The Bessel function of the first kind and order 0.
    j0_f32, j0_f64 = "j0"(x), libm::j0;
    /// The Bessel function of the first kind and order 1.
    j1_f32, j1_f64 = "j1"(x), libm::j1;
    /// The Bessel function of the second kind and order 0. NaN for a negative `x`.
    y0_f32, y0_f64 = "y0"(x), libm::y0;
    /// The Bessel function of the second kind and order 1. NaN for a negative `x`.
    y1_f32, y1_f64 = "y1"(x), libm::y1;
    /// The modified Bessel function of the first kind and order 0.
    cyl_bessel_i0_f32, cyl_bessel_i0_f64 = "cyl_bessel_i0"(x), host::bessel_i0;
    /// The modified Bessel function of the first kind and order 1.
    cyl_bessel_i1_f32, cyl_bessel_i1_f64 = "cyl_bessel_i1"(x), host::bessel_i1;
    /// `x` times 2 to the power `exponent`.
    ldexp_f32, ldexp_f64 = "ldexp"(x [exponent]), libm::ldexp;
    /// The logarithm to base 2 of `x`'s magnitude, rounded down.
    logb_f32, logb_f64 = "logb"(x), libm::logb;
    /// `x - n * y`, where `n` is the integer nearest to `x / y`, and is even in a tie.
    remainder_f32, remainder_f64 = "remainder"(x, y), libm::remainder;
    /// `x - y`, or zero if `x` is at most `y`.
    fdim_f32, fdim_f64 = "fdim"(x, y), libm::fdim;
}

macro_rules! exponents {
    ($float:ty, $ilogb:ident, $frexp:ident, $ldexp:ident, $symbol:literal) => {
        /// `logb` as an integer: `i32::MIN` for zero or NaN, and `i32::MAX` for an infinity.
        #[inline]
        pub fn $ilogb(x: $float) -> i32 {
            either!($symbol, (x: $float) -> i32, libm::ilogb(x.into()))
        }

        /// A fraction of at least 0.5 and below 1 in size, and the exponent with which `ldexp` makes
        /// `x` of it. Zero, an infinity or a NaN is its own fraction, with the exponent 0.
        #[inline]
        pub fn $frexp(x: $float) -> ($float, i32) {
            let exponent = if x.is_finite() && x != 0.0 { $ilogb(x) + 1 } else { 0 };
            ($ldexp(x, -exponent), exponent)
        }
    };
}

exponents!(f32, ilogb_f32, frexp_f32, ldexp_f32, "__nv_ilogbf");
exponents!(f64, ilogb_f64, frexp_f64, ldexp_f64, "__nv_ilogb");

macro_rules! any_order {
    ($float:ty, $jn:ident = $jn_symbol:literal, $yn:ident = $yn_symbol:literal) => {
        /// The Bessel function of the first kind. NaN for a negative order.
        #[inline]
        pub fn $jn(order: i32, x: $float) -> $float {
            // libdevice's recurrence overflows near zero, where the series' first term is enough.
            if order >= 2 && x * x < <$float>::EPSILON {
                // It is zero long before 100 factors, so only their sign matters from there on.
                let factors = 1..=order.min(100 + order % 2);
                return factors.map(|k| x / (2 * k) as $float).product();
            }
            either!(
                $jn_symbol,
                (order: i32, x: $float) -> $float,
                libm::first_kind(order, x.into()) as $float
            )
        }

        /// The Bessel function of the second kind. NaN for a negative order or `x`.
        #[inline]
        pub fn $yn(order: i32, x: $float) -> $float {
            // libdevice gives the pole the wrong sign at -0.
            let x = if x == 0.0 { 0.0 } else { x };
            either!(
                $yn_symbol,
                (order: i32, x: $float) -> $float,
                libm::second_kind(order, x.into()) as $float
            )
        }
    };
}

any_order!(f32, jn_f32 = "__nv_jnf", yn_f32 = "__nv_ynf");
any_order!(f64, jn_f64 = "__nv_jn", yn_f64 = "__nv_yn");
