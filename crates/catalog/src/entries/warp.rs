//! Votes, shuffles, matches and reductions among the lanes of a warp.

use crate::builder::{Types, entry};
use crate::effects::Effects;
use crate::intrinsic::Intrinsic;

pub(super) fn entries() -> Vec<Intrinsic> {
    let mut entries = vec![
        entry("warp::active_mask", "activemask", "i32", &[], Effects::WARP)
            .floor(&["sm_50"], 62)
            .call("@llvm.nvvm.activemask()"),
        entry("warp::ballot_sync", "vote.sync.ballot", "i32", &["i32", "i1"], Effects::WARP)
            .floor(&["sm_50"], 60)
            .call("@llvm.nvvm.vote.ballot.sync(i32 %a, i1 %b)"),
    ];
    for vote in ["all", "any"] {
        entries.push(
            entry(
                &format!("warp::{vote}_sync"),
                &format!("vote.sync.{vote}"),
                "i1",
                &["i32", "i1"],
                Effects::WARP,
            )
            .floor(&["sm_50"], 60)
            .call(&format!("@llvm.nvvm.vote.{vote}.sync(i32 %a, i1 %b)")),
        );
    }
    for (name, mode, clamp) in
        [("", "idx", 31), ("_xor", "bfly", 31), ("_down", "down", 31), ("_up", "up", 0)]
    {
        let (path, instruction) =
            (format!("warp::shuffle{name}_sync"), format!("shfl.sync.{mode}"));
        entries.push(
            entry(&path, &instruction, "i32", &["i32", "i32", "i32"], Effects::WARP)
                .floor(&["sm_50"], 60)
                .call(&format!(
                    "@llvm.nvvm.{instruction}.i32(i32 %a, i32 %b, i32 %c, i32 {clamp})"
                )),
        );
    }
    let widths: [(&str, Types); 2] = [("", &["i32", "i32"]), ("_i64", &["i32", "i64"])];
    for (name, parameters) in widths {
        let ty = parameters[1];
        entries.push(
            entry(
                &format!("warp::match_any{name}_sync"),
                "match.any.sync",
                "i32",
                parameters,
                Effects::WARP,
            )
            .floor(&["sm_70"], 60)
            .call(&format!("@llvm.nvvm.match.any.sync.{ty}(i32 %a, {ty} %b)")),
        );
        entries.push(
            entry(
                &format!("warp::match_all{name}_sync"),
                "match.all.sync",
                "i32",
                parameters,
                Effects::WARP,
            )
            .floor(&["sm_70"], 60)
            .ir(format!(
                "%pair = call {{i32, i1}} @llvm.nvvm.match.all.sync.{ty}p(i32 %a, {ty} %b)
                     %r = extractvalue {{i32, i1}} %pair, 0
                     ret i32 %r"
            )),
        );
    }
    let reductions = [
        ("add", "add", "add.s32"),
        ("min_u32", "umin", "min.u32"),
        ("min_i32", "min", "min.s32"),
        ("max_u32", "umax", "max.u32"),
        ("max_i32", "max", "max.s32"),
        ("and", "and", "and.b32"),
        ("or", "or", "or.b32"),
        ("xor", "xor", "xor.b32"),
    ];
    for (name, llvm, ptx) in reductions {
        let (path, instruction) = (format!("warp::redux_sync_{name}"), format!("redux.sync.{ptx}"));
        entries.push(
            entry(&path, &instruction, "i32", &["i32", "i32"], Effects::WARP)
                .floor(&["sm_80"], 70)
                .call(&format!("@llvm.nvvm.redux.sync.{llvm}(i32 %b, i32 %a)")),
        );
    }
    entries
}
