//! Turns a `match` on `a.cmp(&b)` into two comparisons.
//!
//! LLVM keeps the `Ordering` as a byte and switches on it, so a warp's lanes part three ways. Here that
//! byte comes from branches, which jump threading joins to the arms; short arms then become selects.

use super::simplify;
use crate::analysis::intrinsics::llvm_name;
use crate::error::Error;
use crate::llvm::Opcode;
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let mut rewriter = code.rewriter();
    let mut orders = rewriter.module.functions();
    orders.retain(|it| {
        ["llvm.ucmp.i8.", "llvm.scmp.i8."].iter().any(|name| it.name().starts_with(name))
    });
    let mut is_changed = false;
    for call in orders.into_iter().flat_map(|it| it.call_sites()).map(|it| it.instruction()) {
        if matches!(call.users()[..], [user] if user.is(Opcode::Switch)) {
            let ty = call.operand(0).ty();
            let sign = if llvm_name(call).is_some_and(|it| it == "ucmp.i8") { 'u' } else { 's' };
            let body = format!(
                "start:
                   %is_less = icmp {sign}lt {ty} %a, %b
                   br i1 %is_less, label %end, label %not_less
                 not_less:
                   %is_equal = icmp eq {ty} %a, %b
                   br i1 %is_equal, label %end, label %greater
                 greater:
                   br label %end
                 end:
                   %r = phi i8 [-1, %start], [0, %not_less], [1, %greater]"
            );
            rewriter.replace(call, 2, &body);
            is_changed = true;
        }
    }
    code.inline_snippets()?;
    if is_changed { code.module.run(simplify::PIPELINE, None) } else { Ok(()) }
}
