//! The float operations of SSE and SSE2 that `core::arch` does not write portably.
//!
//! A GPU has one NaN of its own, so each NaN that x86 defines is made from integers.

use crate::lower::body::{Body, Shape, Term};

/// LLVM's name for each predicate of `cmpps`. The next 16 differ only in the exceptions they signal.
const PREDICATES: [&str; 16] = [
    "oeq", "olt", "ole", "uno", "une", "uge", "ugt", "ord", "ueq", "ult", "ule", "false", "one",
    "oge", "ogt", "true",
];

/// A scalar form computes the first lane, and takes the others from its first operand.
pub(super) fn lower(
    body: &Body,
    operation: &str,
    is_scalar: bool,
    immediate: Option<u64>,
) -> Option<Term> {
    let (first, result) = (body.arguments.first()?, body.result_shapes().pop()?);
    let a = body.split(first);
    let b = body.arguments.get(1).map_or_else(|| a.clone(), |second| body.split(second));
    let each = |lane: &dyn Fn(&Term, &Term) -> Term| {
        let pairs = a.iter().zip(&b).take(if is_scalar { 1 } else { a.len() });
        body.insert(first, pairs.map(|(a, b)| lane(a, b)))
    };
    Some(match operation {
        // The second operand is the result if either is a NaN, or if both are zeros.
        "min" => each(&|a, b| body.select(&body.compare("fcmp olt", a, b), a, b)),
        "max" => each(&|a, b| body.select(&body.compare("fcmp ogt", a, b), a, b)),
        "cmp" => {
            let test = format!("fcmp {}", PREDICATES[immediate? as usize % 16]);
            each(&|a, b| {
                let mask = body.cast("sext", &body.compare(&test, a, b), &Shape::integer(a.bits()));
                body.reinterpret(&mask, &a.shape)
            })
        }
        "rcp" => each(&|x, _| reciprocal(body, x)),
        "rsqrt" => each(&|x, _| reciprocal_root(body, x)),
        "cvtsd2ss" => body.insert(first, [narrow(body, &b[0])]),
        "cvtss2si" | "cvtss2si64" | "cvtsd2si" | "cvtsd2si64" => round(body, &a[0], &result),
        "cvttss2si" | "cvttss2si64" | "cvttsd2si" | "cvttsd2si64" => truncate(body, &a[0], &result),
        "cvtps2dq" | "cvtpd2dq" => {
            body.insert(&result.zero(), a.iter().map(|x| round(body, x, &result.lanes().1)))
        }
        "cvttps2dq" | "cvttpd2dq" => {
            body.insert(&result.zero(), a.iter().map(|x| truncate(body, x, &result.lanes().1)))
        }
        _ => {
            let test = match operation.trim_start_matches('u').strip_prefix("comi")? {
                "neq" => "fcmp une".to_owned(),
                ordered => format!("fcmp o{ordered}"),
            };
            body.reinterpret(&body.compare(&test, &a[0], &b[0]), &result)
        }
    })
}

fn round(body: &Body, x: &Term, to: &Shape) -> Term {
    truncate(body, &body.intrinsic("rint", &[x]), to)
}

/// A NaN, or a number out of range, gives the lowest integer.
fn truncate(body: &Body, x: &Term, to: &Shape) -> Term {
    let lowest = to.constant(1i128 << (to.bits() - 1));
    let limit = body.cast("uitofp", &lowest, &x.shape);
    let fits = body.compare("fcmp olt", &body.intrinsic("fabs", &[x]), &limit);
    body.select(&fits, &body.cast("fptosi", x, to), &lowest)
}

/// A NaN keeps its sign and the top of its payload.
fn narrow(body: &Body, x: &Term) -> Term {
    let bits = body.integer(x, 64);
    let part = |shift: u32, mask: u32| {
        body.with("and", &body.integer(&body.with("lshr", &bits, shift), 32), mask)
    };
    let kept = body.binary("or", &part(32, 1 << 31), &part(29, (1 << 23) - 1));
    let nan = body.reinterpret(&body.with("or", &kept, f32::NAN.to_bits()), &Shape::float(32));
    body.select(&body.compare("fcmp uno", x, x), &nan, &body.cast("fptrunc", x, &nan.shape))
}

fn single(body: &Body, number: f32) -> Term {
    body.reinterpret(&Shape::integer(32).constant(number.to_bits()), &Shape::float(32))
}

/// A subnormal `f32` becomes the zero of its sign.
fn flush(body: &Body, x: &Term) -> Term {
    let bits = body.integer(x, 32);
    let exponent = body.with("and", &bits, f32::INFINITY.to_bits());
    let is_tiny = body.compare("icmp eq", &exponent, &bits.like(0));
    body.reinterpret(&body.select(&is_tiny, &body.with("and", &bits, 1u32 << 31), &bits), &x.shape)
}

/// The NaN that x86 makes of `x` where a result is one: `x` made quiet if it is a NaN itself, and
/// otherwise the negative one with no payload.
fn with_x86_nan(body: &Body, x: &Term, result: &Term) -> Term {
    let quiet: i64 = if x.bits() == 32 { 1 << 22 } else { 1 << 51 };
    let passed_on = body.with("or", &body.integer(x, x.bits()), quiet);
    let nan = body.select(&body.compare("fcmp uno", x, x), &passed_on, &passed_on.like(-quiet));
    let is_nan = body.compare("fcmp uno", result, result);
    body.reinterpret(&body.select(&is_nan, &nan, &body.integer(result, x.bits())), &x.shape)
}

/// Processors differ in their approximations, so this is the rounded quotient, which is within the
/// bound of all.
fn reciprocal(body: &Body, x: &Term) -> Term {
    let quotient = body.binary("fdiv", &single(body, 1.0), &flush(body, x));
    with_x86_nan(body, x, &flush(body, &quotient))
}

fn reciprocal_root(body: &Body, x: &Term) -> Term {
    let root = body.intrinsic("sqrt", &[&flush(body, x)]);
    with_x86_nan(body, x, &body.binary("fdiv", &single(body, 1.0), &root))
}

pub(in crate::lower::legalise) fn square_root(body: &Body, x: &Term) -> Term {
    with_x86_nan(body, x, &body.intrinsic("sqrt", &[x]))
}
