//! Barriers and fences.

use crate::builder::entry;
use crate::effects::{Convergence, Effects};
use crate::intrinsic::Intrinsic;

pub(super) fn entries() -> Vec<Intrinsic> {
    let barrier = Effects { convergence: Convergence::Barrier, ..Effects::WRITES };
    vec![
        // The parameter is the caller's location, which only the CPU executor reads.
        entry("thread::sync_threads", "bar.sync", "void", &["ptr"], barrier)
            .call("@llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)"),
        entry("warp::sync_mask", "bar.warp.sync", "void", &["i32"], Effects::WARP_WRITES)
            .floor(&["sm_50"], 60)
            .call("@llvm.nvvm.bar.warp.sync(i32 %a)"),
        entry("fence::threadfence_block", "membar.cta", "void", &[], Effects::WRITES)
            .call("@llvm.nvvm.membar.cta()"),
        entry("fence::threadfence", "membar.gl", "void", &[], Effects::WRITES)
            .call("@llvm.nvvm.membar.gl()"),
        entry("fence::threadfence_system", "membar.sys", "void", &[], Effects::WRITES)
            .call("@llvm.nvvm.membar.sys()"),
    ]
}
