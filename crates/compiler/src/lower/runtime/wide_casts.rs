//! Casts between floats and 128-bit integers, which the back end has only as calls of compiler-rt.

use std::collections::BTreeMap;

use crate::llvm::{Builder, Module, Opcode};

/// The name and text of a function for the intrinsic behind `as u128` or `as i128`. They saturate.
pub(super) fn to_integer(intrinsic: &str) -> Option<(String, String)> {
    let (cast, from) = intrinsic.strip_prefix("llvm.")?.split_once(".sat.i128.")?;
    let (ty, widen) = match from {
        "f32" => ("float", "fpext float %x to double"),
        "f64" => ("double", "bitcast double %x to double"),
        _ => return None,
    };
    let (least, most, floor, ceiling) = match cast {
        "fptoui" => (0, -1, 0.0, 2f64.powi(128)),
        _ => (i128::MIN, i128::MAX, -(2f64.powi(127)), 2f64.powi(127)),
    };
    let (name, floor, ceiling) =
        (format!("cukiln.{cast}.{ty}"), f64::to_bits(floor), ceiling.to_bits());
    let text = format!(
        "define i128 @{name}({ty} %x) {{
           %wide = {widen}
           %size = call double @llvm.fabs.f64(double %wide)
           %scaled = fdiv double %size, 0x43F0000000000000
           %high = fptoui double %scaled to i64
           %whole = uitofp i64 %high to double
           %rest = call double @llvm.fma.f64(double %whole, double 0xC3F0000000000000, double %size)
           %low = fptoui double %rest to i64
           %high128 = zext i64 %high to i128
           %low128 = zext i64 %low to i128
           %shifted = shl i128 %high128, 64
           %magnitude = or i128 %shifted, %low128
           %negated = sub i128 0, %magnitude
           %is_negative = fcmp olt double %wide, 0.0
           %exact = select i1 %is_negative, i128 %negated, i128 %magnitude
           %under = fcmp ole double %wide, 0x{floor:016X}
           %over = fcmp oge double %wide, 0x{ceiling:016X}
           %nan = fcmp uno double %wide, 0.0
           %floored = select i1 %under, i128 {least}, i128 %exact
           %capped = select i1 %over, i128 {most}, i128 %floored
           %result = select i1 %nan, i128 0, i128 %capped
           ret i128 %result
         }}\n"
    );
    Some((name, text))
}

/// Replaces each cast of a 128-bit integer to a float with a call, and returns what those need.
pub(in crate::lower) fn replace_to_float(module: &Module<'_>) -> String {
    let mut definitions = BTreeMap::new();
    for cast in module.instructions() {
        let is_signed = cast.opcode() == Opcode::SiToFp;
        if !(is_signed || cast.opcode() == Opcode::UiToFp)
            || cast.operand(0).ty().bits() != Some(128)
        {
            continue;
        }
        let (integer, ty) = (cast.operand(0), cast.ty());
        let name = format!("cukiln.to_{ty}.{is_signed}");
        let function = module.declare(&name, ty.returned_by(&[integer.ty()]));
        cast.replace_with(Builder::before(cast).call(function, &[integer]).value());
        // The top 64 bits round as the whole does, if their last is a sticky bit for the lower ones.
        let text = format!(
            "define {ty} @{name}(i128 %x) {{
               %has_sign = icmp slt i128 %x, 0
               %is_negative = and i1 %has_sign, {is_signed}
               %negated = sub i128 0, %x
               %size = select i1 %is_negative, i128 %negated, i128 %x
               %high128 = lshr i128 %size, 64
               %high = trunc i128 %high128 to i64
               %zeros = call i64 @llvm.ctlz.i64(i64 %high, i1 false)
               %shift64 = sub i64 64, %zeros
               %shift = zext i64 %shift64 to i128
               %top128 = lshr i128 %size, %shift
               %kept = shl i128 %top128, %shift
               %lost = icmp ne i128 %kept, %size
               %sticky = zext i1 %lost to i64
               %top = trunc i128 %top128 to i64
               %bits = or i64 %top, %sticky
               %rounded = uitofp i64 %bits to {ty}
               %exponent = add i64 %shift64, 127
               %exponent32 = trunc i64 %exponent to i32
               %power_bits = shl i32 %exponent32, 23
               %power32 = bitcast i32 %power_bits to float
               %power = {widen} float %power32 to {ty}
               %magnitude = fmul {ty} %rounded, %power
               %opposite = fneg {ty} %magnitude
               %result = select i1 %is_negative, {ty} %opposite, {ty} %magnitude
               ret {ty} %result
             }}\n",
            widen = if ty.to_string() == "float" { "bitcast" } else { "fpext" }
        );
        definitions.insert(name, text);
    }
    definitions.into_values().collect()
}
