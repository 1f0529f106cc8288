//! Asynchronous copies from global to shared memory.

use std::fmt::Write;

use crate::builder::entry;
use crate::effects::Effects;
use crate::intrinsic::Intrinsic;

pub(super) fn entries() -> Vec<Intrinsic> {
    let mut entries = Vec::new();
    for (cache, bytes) in [("ca", 4), ("ca", 8), ("ca", 16), ("cg", 16)] {
        let path = format!("async_copy::cp_async_{cache}_{bytes}");
        let instruction = format!("cp.async.{cache}.shared.global");
        entries.push(entry(&path, &instruction, "void", &["ptr", "ptr"], Effects::WRITES).floor(&["sm_80"], 70).ir(format!(
            "%to = addrspacecast ptr %a to ptr addrspace(3)
             %from = addrspacecast ptr %b to ptr addrspace(1)
             call void @llvm.nvvm.{instruction}.{bytes}(ptr addrspace(3) %to, ptr addrspace(1) %from)
             ret void"
        )));
    }
    for operation in ["commit_group", "wait_all"] {
        let instruction = format!("cp.async.{operation}");
        entries.push(
            entry(
                &format!("async_copy::cp_async_{operation}"),
                &instruction,
                "void",
                &[],
                Effects::WARP_WRITES,
            )
            .floor(&["sm_80"], 70)
            .ptx(&format!("{instruction};"), ""),
        );
    }
    // The instruction takes a literal. Waiting for more groups than asked is always allowed.
    let cases = (0..7).map(|pending| format!("i32 {pending}, label %wait{pending}"));
    let mut body = format!("switch i32 %a, label %wait7 [{}]", cases.collect::<Vec<_>>().join(" "));
    for pending in 0..8 {
        let wait =
            Effects::WARP_WRITES.inline_ptx(&format!("cp.async.wait_group {pending};"), "", "");
        write!(body, "\nwait{pending}:\ncall void {wait}\nret void")
            .expect("writing to a String cannot fail");
    }
    entries.push(
        entry(
            "async_copy::cp_async_wait_group",
            "cp.async.wait_group",
            "void",
            &["i32"],
            Effects::WARP_WRITES,
        )
        .floor(&["sm_80"], 70)
        .ir(body),
    );
    entries
}
