//! What the host takes from libm, libc and compiler-rt.

use cukiln_formats::arch::ComputeCapability;

use super::wide_casts;
use crate::Error;
use crate::llvm::{Kind, Machine, Module, Opcode, Value};
use crate::symbol::LOCAL_SUFFIX;

const LIBDEVICE_PREFIX: &str = "__nv_";

/// Functions that libdevice has for both widths and that NVPTX has no exact instruction for.
const IN_LIBDEVICE: &str = "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp2 \
    exp10 expm1 fdim fmod hypot ldexp lgamma log log10 log1p log2 nextafter pow remainder sin sinh \
    tan tanh tgamma";

/// Functions that libdevice has too, for code that calls them by their C names.
const ALSO_AS_C: &str = "ceil copysign fabs floor fma fmax fmin rint round sqrt trunc";

/// `bcmp` only has to say whether there is a difference, so it can be `memcmp`.
const MEMCMP: &str = "
define i32 @NAME(ptr %a, ptr %b, i64 %len) {
start:
  br label %test
test:
  %i = phi i64 [0, %start], [%next, %compare]
  %done = icmp eq i64 %i, %len
  br i1 %done, label %equal, label %compare
compare:
  %pa = getelementptr inbounds i8, ptr %a, i64 %i
  %pb = getelementptr inbounds i8, ptr %b, i64 %i
  %va = load i8, ptr %pa
  %vb = load i8, ptr %pb
  %next = add nuw i64 %i, 1
  %same = icmp eq i8 %va, %vb
  br i1 %same, label %test, label %differ
differ:
  %order = call i32 @llvm.ucmp.i32.i8(i8 %va, i8 %vb)
  ret i32 %order
equal:
  ret i32 0
}";

const STRLEN: &str = "
define i64 @strlen(ptr %text) {
start:
  br label %test
test:
  %i = phi i64 [0, %start], [%next, %test]
  %at = getelementptr inbounds i8, ptr %text, i64 %i
  %byte = load i8, ptr %at
  %next = add nuw i64 %i, 1
  %end = icmp eq i8 %byte, 0
  br i1 %end, label %done, label %test
done:
  ret i64 %i
}";

/// Squares and multiplies, as the host does. A constant exponent leaves only the products.
const POWI: &str = "
define TYPE @cukiln.powi.TYPE(TYPE %base, i32 %exponent) alwaysinline {
start:
  %magnitude = call i32 @llvm.abs.i32(i32 %exponent, i1 false)
  br label %step
step:
  %square = phi TYPE [%base, %start], [%next_square, %step]
  %product = phi TYPE [1.0, %start], [%next_product, %step]
  %bits = phi i32 [%magnitude, %start], [%next_bits, %step]
  %odd = trunc i32 %bits to i1
  %times = fmul TYPE %product, %square
  %next_product = select i1 %odd, TYPE %times, TYPE %product
  %next_square = fmul TYPE %square, %square
  %next_bits = lshr i32 %bits, 1
  %end = icmp eq i32 %next_bits, 0
  br i1 %end, label %done, label %step
done:
  %negative = icmp slt i32 %exponent, 0
  %inverse = fdiv TYPE 1.0, %next_product
  %result = select i1 %negative, TYPE %inverse, TYPE %next_product
  ret TYPE %result
}";

fn is_listed(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|listed| listed == name)
}

/// The libdevice function that stands for an LLVM intrinsic or a C function.
fn libdevice_name(name: &str) -> Option<String> {
    if let Some(intrinsic) = name.strip_prefix("llvm.") {
        let (base, types) = intrinsic.split_once('.')?;
        let suffix =
            [("f32", "f"), ("f64", "")].into_iter().find(|(ty, _)| types.starts_with(ty))?.1;
        return is_listed(IN_LIBDEVICE, base).then(|| format!("__nv_{base}{suffix}"));
    }
    let known = |base: &str| is_listed(IN_LIBDEVICE, base) || is_listed(ALSO_AS_C, base);
    (known(name) || name.strip_suffix('f').is_some_and(known)).then(|| format!("__nv_{name}"))
}

/// The name and text of cukiln's own definition of a function.
fn own_definition(name: &str) -> Option<(String, String)> {
    let powi = |ty: &str| (format!("cukiln.powi.{ty}"), POWI.replace("TYPE", ty));
    match name {
        "memcmp" | "bcmp" => Some((name.to_owned(), MEMCMP.replace("NAME", name))),
        _ if name.starts_with("llvm.fpto") => wide_casts::to_integer(name),
        "strlen" => Some((name.to_owned(), STRLEN.to_owned())),
        "llvm.powi.f32.i32" => Some(powi("float")),
        "llvm.powi.f64.i32" => Some(powi("double")),
        _ => None,
    }
}

/// Whether [`link`] defines the function with this name.
pub(super) fn provides(name: &str) -> bool {
    libdevice_name(name).is_some() || own_definition(name).is_some()
}

pub(super) fn link(
    module: &Module<'_>,
    machine: &Machine,
    libdevice: Option<&[u8]>,
    cc: ComputeCapability,
) -> Result<(), Error> {
    // NVPTX computes a remainder from a rounded quotient, which is wrong for large operands.
    for remainder in module
        .instructions()
        .filter(|instruction| instruction.opcode() == Opcode::FREM)
        .collect::<Vec<_>>()
    {
        let ty = remainder.ty();
        let Some((_, name)) = [("float", "fmodf"), ("double", "fmod")]
            .into_iter()
            .find(|(known, _)| ty.to_string() == *known)
        else {
            continue;
        };
        let function = module.declare(name, ty.returned_by(&[ty, ty]));
        remainder.replace_with(
            remainder.insert_call_before(function, &[remainder.operand(0), remainder.operand(1)]),
        );
    }

    let (mut text, mut needs_libdevice) = (wide_casts::replace_to_float(module), false);
    for function in module.functions().into_iter().filter(|function| function.is_declaration()) {
        let name = function.name();
        needs_libdevice |= name.starts_with(LIBDEVICE_PREFIX);
        let replacement = libdevice_name(&name).inspect(|_| needs_libdevice = true).or_else(|| {
            let (name, definition) = own_definition(&name)?;
            text.push_str(&definition);
            Some(name)
        });
        if let Some(replacement) = replacement.filter(|replacement| *replacement != name) {
            function.replace_with(module.declare(&replacement, function.value_type()));
        }
    }
    module.link_text(&text, machine)?;

    if let Some(bitcode) = libdevice.filter(|_| needs_libdevice) {
        let libdevice = Module::lazy(module.context(), "libdevice", bitcode)?;
        check_declarations(module, &libdevice)?;
        libdevice.retarget(machine);
        libdevice.make_lazy_to_link(LOCAL_SUFFIX);
        module.link(libdevice)?;
        answer_reflection(module, cc);
    }
    Ok(())
}

/// A call with the wrong types would link, and pass garbage.
fn check_declarations(module: &Module<'_>, libdevice: &Module<'_>) -> Result<(), Error> {
    for declared in module.functions().into_iter().filter(|function| function.is_declaration()) {
        let name = declared.name();
        let Some(defined) = libdevice.function(&name) else { continue };
        let [found, expected] = [declared, defined].map(|it| it.value_type().to_string());
        // A `#[device]` extern passes a pointer as an integer.
        if name.starts_with(LIBDEVICE_PREFIX)
            && found.replace("ptr", "i64") != expected.replace("ptr", "i64")
        {
            return Err(Error::BadInput(format!(
                "the device function `{name}` is declared as `{found}`, but in libdevice it is `{expected}`"
            )));
        }
    }
    Ok(())
}

/// Picks libdevice's exact paths. LLVM would answer 0 to all, which picks an approximate `sqrt`.
fn answer_reflection(module: &Module<'_>, cc: ComputeCapability) {
    for call in module.function("__nvvm_reflect").map(Value::calls).unwrap_or_default() {
        let mut key = call.operand(0);
        while matches!(key.kind(), Kind::EXPRESSION | Kind::INSTRUCTION) {
            key = key.operand(0);
        }
        let key = (key.kind() == Kind::VARIABLE).then(|| key.initializer()?.as_bytes()).flatten();
        let answer = match key.as_deref() {
            Some(b"__CUDA_PREC_SQRT\0" | b"__CUDA_PREC_DIV\0") => 1,
            Some(b"__CUDA_ARCH\0") => cc.number() * 10,
            _ => 0,
        };
        call.replace_with(call.ty().integer(answer.into()));
    }
}
