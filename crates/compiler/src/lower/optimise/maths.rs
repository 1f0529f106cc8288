//! Links the maths functions and the rest of `lower::runtime`.
//!
//! This comes after `simplify`, whose jump threading would turn libdevice's selects into branches
//! that diverge.

use crate::error::Error;
use crate::llvm::{Builder, Module, Opcode};
use crate::lower::code::Code;
use crate::lower::runtime::{libc, libdevice, wide_casts};

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let module = &mut code.module;
    call_fmod(module);
    let mut text = wide_casts::replace_to_float(module);
    module.replace_globals(|module| {
        let pairs = module.declarations().into_iter().filter_map(|function| {
            let name = function.name();
            let new_name = libdevice::name_for(&name).or_else(|| {
                let (name, definition) = libc::definition(&name)?;
                text.push_str(&definition);
                Some(name)
            })?;
            let replacement = module.declare(&new_name, function.function_type());
            (replacement != function).then_some((function.global(), replacement.global()))
        });
        pairs.collect()
    });
    module.link_text(&text)?;
    let link = |bitcode| libdevice::link(module, bitcode, &code.machine, code.job.arch.cc);
    code.job.libdevice.map_or(Ok(()), link)
}

/// NVPTX computes an `frem` from a rounded quotient, which is wrong for large operands.
fn call_fmod(module: &Module<'_>) {
    for remainder in module.instructions().into_iter().filter(|it| it.is(Opcode::FRem)) {
        let ty = remainder.ty();
        let name = match ty.float_bits() {
            Some(32) => "fmodf",
            Some(64) => "fmod",
            _ => continue,
        };
        let function = module.declare(name, ty.returned_by(&[ty, ty]));
        let call = Builder::before(remainder)
            .call(function, &[remainder.operand(0), remainder.operand(1)]);
        remainder.replace_with(call.value());
    }
}
