//! The functions of libc and compiler-rt that cukiln defines itself, as text IR.

use super::wide_casts;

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

/// The name and text of cukiln's own definition of a function.
pub(in crate::lower) fn definition(name: &str) -> Option<(String, String)> {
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
