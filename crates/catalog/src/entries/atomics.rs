//! The atomic operations that `core` lacks: those with a block's scope, and sums of floats.

use crate::builder::{Types, entry};
use crate::effects::Effects;
use crate::intrinsic::Intrinsic;

/// Blocks, from `label` on, that return the result of one block-scoped operation on `%a` and `%b`.
///
/// NVPTX drops the scope of an `atomicrmw`, so global memory takes inline PTX. Shared and local
/// memory need no scope, and there NVPTX picks the right instruction.
fn block_scoped(label: &str, ty: &str, llvm: &str, ptx: &str) -> String {
    let register = [("i32", 'r'), ("i64", 'l'), ("float", 'f'), ("double", 'd')];
    let (_, register) =
        register.into_iter().find(|(known, _)| *known == ty).expect("a register type");
    let scoped = Effects::ATOMIC.inline_ptx(
        &format!("atom.cta.{ptx} $0, [$1], $2;"),
        &format!("={register},l,{register}"),
        &format!("ptr %a, {ty} %b"),
    );
    format!(
        r#"
        {label}:
        %{label}.is_global = call i1 @llvm.nvvm.isspacep.global(ptr %a)
        br i1 %{label}.is_global, label %{label}.global, label %{label}.other
        {label}.other:
        %{label}.s = atomicrmw {llvm} ptr %a, {ty} %b syncscope("block") monotonic
        ret {ty} %{label}.s
        {label}.global:
        %{label}.g = call {ty} {scoped}
        ret {ty} %{label}.g"#
    )
}

/// Relaxed operations. The library adds a fence for each stronger ordering.
pub(super) fn entries() -> Vec<Intrinsic> {
    // In the order of `Operation` in the library's `atomic` module.
    const OPERATIONS: [(&str, &str); 9] = [
        ("xchg", "exch.b"),
        ("add", "add.u"),
        ("and", "and.b"),
        ("or", "or.b"),
        ("xor", "xor.b"),
        ("umin", "min.u"),
        ("umax", "max.u"),
        ("min", "min.s"),
        ("max", "max.s"),
    ];
    let mut entries = Vec::new();
    let integers: [(&str, &str, Types, Types); 2] = [
        ("32", "BlockAtomic{U32,I32}", &["ptr", "i32", "i32"], &["ptr", "i32", "i32"]),
        ("64", "BlockAtomic{U64,I64}", &["ptr", "i64", "i32"], &["ptr", "i64", "i64"]),
    ];
    for (bits, public, modify, exchange) in integers {
        let ty = modify[1];
        let cases = (1..OPERATIONS.len()).map(|index| format!("i32 {index}, label %op{index}"));
        let mut body =
            format!("switch i32 %c, label %op0 [{}]", cases.collect::<Vec<_>>().join(" "));
        for (index, (llvm, ptx)) in OPERATIONS.iter().enumerate() {
            body += &block_scoped(&format!("op{index}"), ty, llvm, &format!("{ptx}{bits}"));
        }
        entries.push(
            entry(&format!("atomic::block_modify_{bits}"), "atom.cta", ty, modify, Effects::ATOMIC)
                .reached_through(&format!("atomic::{public}"))
                .floor(&["sm_60"], 50)
                .ir(body),
        );
        entries.push(
            entry(
                &format!("atomic::block_exchange_if_{bits}"),
                "atom.cta.cas",
                ty,
                exchange,
                Effects::ATOMIC,
            )
            .reached_through(&format!("atomic::{public}::compare_exchange"))
            .floor(&["sm_60"], 50)
            .ir(format!(
                r#"%pair = cmpxchg ptr %a, {ty} %b, {ty} %c syncscope("block") monotonic monotonic
                       %r = extractvalue {{{ty}, i1}} %pair, 0
                       ret {ty} %r"#
            )),
        );
    }
    let floats: [(&str, Types, &str, u32); 2] =
        [("32", &["ptr", "float"], "sm_50", 40), ("64", &["ptr", "double"], "sm_60", 50)];
    for (bits, parameters, arch, ptx) in floats {
        let (ty, add) = (parameters[1], format!("add.f{bits}"));
        entries.push(
            entry(
                &format!("atomic::device_add_f{bits}"),
                &format!("atom.{add}"),
                ty,
                parameters,
                Effects::ATOMIC,
            )
            .reached_through(&format!("atomic::DeviceAtomicF{bits}"))
            .floor(&[arch], ptx)
            .ir(format!(
                r#"%r = atomicrmw fadd ptr %a, {ty} %b syncscope("device") monotonic
                       ret {ty} %r"#
            )),
        );
        entries.push(
            entry(
                &format!("atomic::block_add_f{bits}"),
                &format!("atom.cta.{add}"),
                ty,
                parameters,
                Effects::ATOMIC,
            )
            .reached_through(&format!("atomic::BlockAtomicF{bits}"))
            .floor(&["sm_60"], 50)
            .ir(block_scoped("start", ty, "fadd", &add)),
        );
    }
    entries
}
