//! Replaces the intrinsics of baseline x86-64, which crates use with no test, by portable IR.
//!
//! It works lane by lane, as a GPU thread has no vectors. `refusal_markers` finds those that are left.

pub(super) mod floats;
mod integers;

use crate::error::Error;
use crate::llvm::Call;
use crate::lower::body::{Body, Shape, Term, replace_calls};
use crate::lower::code::Code;

/// MXCSR as a program starts: round to nearest, keep subnormals, and mask every exception.
const DEFAULT_MXCSR: u32 = 0x1f80;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let name_of = |call: Call<'_>| {
        let name = call.called_function()?.name();
        if name.starts_with("llvm.prefetch") {
            return Some("sse.prefetch".to_owned());
        }
        name.strip_prefix("llvm.x86.").map(str::to_owned)
    };
    replace_calls(&mut code.module, "cukiln.x86_intrinsic", name_of, lower)
}

fn lower(body: &Body, call: Call<'_>, name: String) -> Option<Vec<Term>> {
    match name.split('.').collect::<Vec<_>>()[..] {
        ["addcarry", _] => integers::with_carry(body, "add"),
        ["subborrow", _] => integers::with_carry(body, "sub"),
        ["sse" | "sse2", operation, ..] if call.ty().is_void() => {
            effect(body, operation).map(|()| Vec::new())
        }
        ["sse2", operation, ..] if operation.starts_with('p') => {
            Some(vec![integers::packed(body, operation)?])
        }
        ["sse" | "sse2", operation, ref form @ ..] => {
            let is_scalar = matches!(form, ["ss" | "sd"]);
            let immediate = call.arguments().last()?.as_integer();
            Some(vec![floats::lower(body, operation, is_scalar, immediate)?])
        }
        _ => None,
    }
}

fn effect(body: &Body, operation: &str) -> Option<()> {
    match (operation, &body.arguments[..]) {
        // Hints, which change no value.
        ("pause" | "prefetch" | "clflush", _) => {}
        ("mfence", _) => body.run("fence seq_cst"),
        // With the order that x86 gives all accesses, either of these orders loads and stores alike.
        ("lfence" | "sfence", _) => body.run("fence acq_rel"),
        ("stmxcsr", [address]) => {
            body.run(format!("store i32 {DEFAULT_MXCSR}, {address}, align 1"))
        }
        ("maskmov", [bytes, mask, start]) => {
            // It branches, as the other bytes may be another thread's, or lie outside the buffer.
            for (at, (byte, mask)) in body.split(bytes).iter().zip(body.split(mask)).enumerate() {
                let offset = format!("getelementptr i8, {start}, i64 {at}");
                let address = body.compute(&Shape::pointer(), offset);
                body.run_if(&body.is_negative(&mask), format!("store {byte}, {address}"));
            }
        }
        _ => return None,
    }
    Some(())
}
