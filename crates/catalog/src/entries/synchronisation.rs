//! Barriers and fences.

use crate::builder::entry;
use crate::effects::Effects;
use crate::intrinsic::Intrinsic;

/// What `sync_threads` calls.
pub const PLAIN_BARRIER: &str = "@llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)";

/// The path of the barrier at which threads must agree. Its first two operands are its key.
pub const MEETING: &str = "cukiln::library::meeting::arrive";

/// The first thread posts its key. All then count the threads whose key is that one. Neither barrier
/// is `aligned`, as the lanes of a warp may be at different ones.
const MEETING_PTX: &str = "{ .reg .pred same; .reg .b64 purpose, memory; .reg .b32 count; \
    setp.eq.u32 same, $4, 0; @same st.v2.b64 [$3], {$1, $2}; barrier.sync 0; \
    ld.v2.b64 {purpose, memory}, [$3]; setp.eq.b64 same, purpose, $1; \
    setp.eq.and.b64 same, memory, $2, same; barrier.red.popc.u32 count, 0, same; \
    setp.eq.u32 same, count, $5; selp.u32 $0, 1, 0, same; }";

/// A plain barrier that pairs with both of a meeting's, and is not counted there.
pub const MEETING_BYSTANDER: &str = "{ .reg .pred same; .reg .b32 count; setp.ne.u32 same, 0, 0; \
    barrier.sync 0; barrier.red.popc.u32 count, 0, same; }";

pub(super) fn entries() -> Vec<Intrinsic> {
    let meeting = Effects::BARRIER.inline_ptx(
        MEETING_PTX,
        "=r,l,l,l,r,r",
        "i64 %a, ptr %b, ptr %c, i32 %d, i32 %e",
    );
    vec![
        // The last parameter of these two is the caller's location, which only the CPU executor reads.
        entry("thread::sync_threads", "bar.sync", "void", &["ptr"], Effects::BARRIER)
            .call(PLAIN_BARRIER),
        entry(
            "meeting::arrive",
            "barrier.red.popc",
            "i32",
            &["i64", "ptr", "ptr", "i32", "i32", "ptr"],
            Effects::BARRIER,
        )
        .floor(&["sm_50"], 60)
        .reached_through("block::phase")
        .call(&meeting),
        entry("warp::sync_mask", "bar.warp.sync", "void", &["i32"], Effects::WARP_WRITES)
            .floor(&["sm_50"], 60)
            .call("@llvm.nvvm.bar.warp.sync(i32 %a)"),
        entry("warp::elect_lane", "elect.sync", "i32", &["i32"], Effects::WARP)
            .reached_through("warp::elect_sync")
            .floor(&["sm_90"], 80)
            .ptx(
                "{ .reg .pred chosen; elect.sync _|chosen, $1; selp.u32 $0, 1, 0, chosen; }",
                "=r,r",
            ),
        entry("fence::threadfence_block", "membar.cta", "void", &[], Effects::WRITES)
            .call("@llvm.nvvm.membar.cta()"),
        entry("fence::threadfence", "membar.gl", "void", &[], Effects::WRITES)
            .call("@llvm.nvvm.membar.gl()"),
        entry("fence::threadfence_system", "membar.sys", "void", &[], Effects::WRITES)
            .call("@llvm.nvvm.membar.sys()"),
    ]
}
