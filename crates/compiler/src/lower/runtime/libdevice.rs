//! Links NVIDIA's libdevice, which stands for libm.

use cukiln_formats::arch::ComputeCapability;

use crate::error::Error;
use crate::llvm::{Machine, Module, Value};
use crate::symbol::LOCAL_SUFFIX;

const PREFIX: &str = "__nv_";

/// Functions that libdevice has for both widths and that NVPTX has no exact instruction for.
const IN_LIBDEVICE: &str = "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp2 \
    exp10 expm1 fdim fmod hypot ldexp lgamma log log10 log1p log2 nextafter pow remainder sin sinh \
    tan tanh tgamma";

/// Functions that libdevice has too, for code that calls them by their C names.
const ALSO_AS_C: &str = "ceil copysign fabs floor fma fmax fmin rint round sqrt trunc";

fn is_listed(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|listed| listed == name)
}

/// The libdevice function that stands for an LLVM intrinsic or a C function.
pub(in crate::lower) fn name_for(name: &str) -> Option<String> {
    if let Some(intrinsic) = name.strip_prefix("llvm.") {
        let (base, types) = intrinsic.split_once('.')?;
        let suffix =
            [("f32", "f"), ("f64", "")].into_iter().find(|(ty, _)| types.starts_with(ty))?.1;
        return is_listed(IN_LIBDEVICE, base).then(|| format!("__nv_{base}{suffix}"));
    }
    let known = |base: &str| is_listed(IN_LIBDEVICE, base) || is_listed(ALSO_AS_C, base);
    (known(name) || name.strip_suffix('f').is_some_and(known)).then(|| format!("__nv_{name}"))
}

/// Links the functions that the module declares, if there are any.
pub(in crate::lower) fn link<'c>(
    module: &mut Module<'c>,
    bitcode: &'c [u8],
    machine: &Machine,
    cc: ComputeCapability,
) -> Result<(), Error> {
    if !module.declarations().iter().any(|function| function.name().starts_with(PREFIX)) {
        return Ok(());
    }
    let mut libdevice = Module::lazy(module.context(), "libdevice", bitcode)?;
    check_declarations(module, &libdevice)?;
    libdevice.retarget(machine);
    libdevice.make_lazy_to_link(LOCAL_SUFFIX);
    module.link(libdevice)?;
    answer_reflection(module, cc);
    Ok(())
}

/// A call with the wrong types would link, and pass garbage.
fn check_declarations(module: &Module<'_>, libdevice: &Module<'_>) -> Result<(), Error> {
    for declared in module.declarations() {
        let name = declared.name();
        let Some(defined) = libdevice.function(&name) else { continue };
        let [found, expected] =
            [declared.value_type(), defined.value_type()].map(|ty| ty.to_string());
        // A `#[device]` extern passes a pointer as an integer.
        if name.starts_with(PREFIX) && found.replace("ptr", "i64") != expected.replace("ptr", "i64")
        {
            return Err(Error::BadInput(format!(
                "the device function `{name}` is declared as `{found}`, but in libdevice it is `{expected}`"
            )));
        }
    }
    Ok(())
}

/// Answers the questions with which libdevice picks its code. LLVM would answer 0 to all, which
/// picks an approximate `sqrt`.
fn answer_reflection(module: &Module<'_>, cc: ComputeCapability) {
    for call in module.calls_of("__nvvm_reflect") {
        let answer = match string_at(call.operand(0)).as_deref() {
            Some(b"__CUDA_PREC_SQRT\0" | b"__CUDA_PREC_DIV\0") => 1,
            Some(b"__CUDA_ARCH\0") => cc.number() * 10,
            _ => 0,
        };
        call.replace_with(module.integer(call.ty(), answer.into()).value());
    }
}

/// The constant that an address points to, through casts and GEPs.
fn string_at(address: Value<'_>) -> Option<Vec<u8>> {
    if let Some(variable) = address.as_variable() {
        return variable.initializer()?.as_bytes();
    }
    string_at(match address.as_instruction() {
        Some(instruction) => instruction.operands().next()?,
        None => address.as_constant()?.parts().next()?.value(),
    })
}
