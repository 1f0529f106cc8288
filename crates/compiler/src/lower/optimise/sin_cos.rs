//! Computes a sine and a cosine of one angle together, so that the angle is reduced once.
//!
//! Rust has no intrinsic for that: `sin_cos` calls both functions, and leaves it to LLVM, which joins
//! them only for a target with a C library.

use crate::error::Error;
use crate::llvm::{Builder, Instruction, Module};
use crate::lower::code::Code;

/// The suffix of LLVM's intrinsics for each width, and libdevice's function.
const WIDTHS: [(&str, &str); 2] = [("f32", "__nv_sincosf"), ("f64", "__nv_sincos")];

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let module = &code.module;
    // A kernel that declares the function itself may give its pointers as integers.
    let is_free = |(_, name): &(&str, &str)| module.function(name).is_none();
    for (suffix, name) in
        WIDTHS.into_iter().filter(|it| code.job.libdevice.is_some() && is_free(it))
    {
        let [sines, mut cosines] = ["sin", "cos"].map(|function| {
            let calls = module.calls_of(&format!("llvm.{function}.{suffix}"));
            Vec::from_iter(calls.into_iter().map(|call| call.instruction()))
        });
        for sine in sines {
            let is_twin = |it: &Instruction<'_>| {
                it.block() == sine.block() && it.operand(0) == sine.operand(0)
            };
            if let Some(index) = cosines.iter().position(is_twin) {
                join(module, name, [sine, cosines.swap_remove(index)]);
            }
        }
    }
    Ok(())
}

fn join<'m>(module: &'m Module<'m>, name: &str, pair: [Instruction<'m>; 2]) {
    let first =
        pair[0].block().instructions().find(|it| pair.contains(it)).expect("both are there");
    let (ty, align) = (first.ty(), module.size_of(first.ty()) as u32);
    let start = Builder::before(first.function().first_after_allocas());
    let [sine, cosine] = pair.map(|_| start.alloca(ty, align).value());
    let (builder, arguments) = (Builder::before(first), [first.operand(0), sine, cosine]);
    let both = module.declare(name, module.context().procedure_type(&arguments.map(|it| it.ty())));
    builder.call(both, &arguments);
    let results = [sine, cosine].map(|slot| builder.load(ty, slot, align).value());
    pair.into_iter().zip(results).for_each(|(call, result)| call.replace_with(result));
}
