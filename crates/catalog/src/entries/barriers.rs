//! `mbarrier`, named barriers, and the barriers of clusters and grids.
//!
//! The last `ptr` of most is the caller's location, which only the CPU executor reads.

use crate::asm::Asm;
use crate::builder::{Entry, Types, entry};
use crate::effects::Effects;
use crate::intrinsic::Intrinsic;

/// The path of the barrier that needs a cooperative launch.
pub const GRID_BARRIER: &str = "cukiln::library::grid::arrive_and_wait";

/// For a cooperative launch the driver puts the address of a workspace in two registers. The blocks'
/// shares add up to 2³¹, so the top bit of its second word flips when the last one arrives.
const GRID_BARRIER_PTX: &str = "{ .reg .pred same; .reg .b32 high, low, before, now; .reg .b64 at; \
    mov.u32 high, %envreg1; mov.u32 low, %envreg2; mov.b64 at, {low, high}; \
    atom.add.release.gpu.u32 before, [at+4], $0; \
    again: ld.acquire.gpu.u32 now, [at+4]; xor.b32 now, now, before; setp.ge.s32 same, now, 0; \
    @same bra again; }";

/// A method of `Mbarrier`, whose first operand is the barrier's address and whose others are `i32`s.
fn mbarrier(name: &str, instruction: &str, numbers: usize, template: &str) -> (Entry, String) {
    let parameters: [Types; 3] =
        [&["ptr", "ptr"], &["ptr", "i32", "ptr"], &["ptr", "i32", "i32", "ptr"]];
    let mut asm = Asm::default();
    asm.shared("%a");
    ["%b", "%c"][..numbers].iter().for_each(|number| _ = asm.value("i32", number));
    let entry = entry(
        &format!("mbarrier::{name}"),
        instruction,
        "void",
        parameters[numbers],
        Effects::WRITES,
    );
    (entry.reached_through(&format!("Mbarrier::{name}")), asm.finish(Effects::WRITES, template))
}

fn mbarriers() -> Vec<Intrinsic> {
    const MAPPED: &str = "{ .reg .b32 far; mapa.shared::cluster.u32 far, $0, $1;";
    const TRY_WAIT: &str = "mbarrier.try_wait.parity";
    let methods = [
        ("init", "mbarrier.init", 1, "sm_80", 70, "mbarrier.init.shared.b64 [$0], $1;".to_owned()),
        (
            "invalidate",
            "mbarrier.inval",
            0,
            "sm_80",
            70,
            "mbarrier.inval.shared.b64 [$0];".to_owned(),
        ),
        (
            "arrive",
            "mbarrier.arrive",
            0,
            "sm_80",
            71,
            "mbarrier.arrive.shared.b64 _, [$0];".to_owned(),
        ),
        (
            "expect_tx",
            "mbarrier.expect_tx",
            1,
            "sm_90",
            80,
            "mbarrier.expect_tx.shared.b64 [$0], $1;".to_owned(),
        ),
        (
            "arrive_expect_tx",
            "mbarrier.arrive.expect_tx",
            1,
            "sm_90",
            80,
            "mbarrier.arrive.expect_tx.shared.b64 _, [$0], $1;".to_owned(),
        ),
        (
            "arrive_in",
            "mbarrier.arrive.shared::cluster",
            1,
            "sm_90",
            80,
            format!("{MAPPED} mbarrier.arrive.shared::cluster.b64 _, [far]; }}"),
        ),
        (
            "wait",
            TRY_WAIT,
            1,
            "sm_90",
            78,
            format!(
                "{{ .reg .pred done; again: {TRY_WAIT}.shared.b64 done, [$0], $1; @!done bra again; }}"
            ),
        ),
    ];
    let mut entries = Vec::new();
    for (name, instruction, numbers, arch, ptx, template) in methods {
        let (entry, body) = mbarrier(name, instruction, numbers, &template);
        entries.push(entry.floor(&[arch], ptx).ir(body));
    }
    let template = format!(
        "{{ .reg .pred done; {TRY_WAIT}.shared.b64 done, [$1], $2; selp.u32 $0, 1, 0, done; }}"
    );
    let test = Effects::ATOMIC.inline_ptx(&template, "=r,r,r", "i32 %at, i32 %b");
    entries.push(
        entry("mbarrier::try_wait", TRY_WAIT, "i32", &["ptr", "i32", "ptr"], Effects::ATOMIC)
            .reached_through("Mbarrier::try_wait")
            .floor(&["sm_90"], 78)
            .ir(format!(
                "%cast = addrspacecast ptr %a to ptr addrspace(3)
                 %at = ptrtoint ptr addrspace(3) %cast to i32
                 %r = call i32 {test}
                 ret i32 %r"
            )),
    );
    entries
}

pub(super) fn entries() -> Vec<Intrinsic> {
    let mut entries = mbarriers();
    let effects = Effects::WARP_WRITES;
    for name in ["sync", "arrive"] {
        let (path, instruction) = (format!("barrier::{name}"), format!("barrier.{name}"));
        let call = effects.inline_ptx(&format!("{instruction} $0, $1;"), "r,r", "i32 %a, i32 %b");
        let entry = entry(&path, &instruction, "void", &["i32", "i32", "ptr"], effects);
        entries.push(entry.floor(&["sm_50"], 60).call(&call));
    }
    for name in ["arrive", "wait"] {
        let (path, instruction) = (format!("cluster::{name}"), format!("barrier.cluster.{name}"));
        let call = effects.inline_ptx(&format!("{instruction};"), "", "");
        entries.push(
            entry(&path, &instruction, "void", &["ptr"], effects).floor(&["sm_90"], 78).call(&call),
        );
    }
    entries.push(
        entry(
            "grid::arrive_and_wait",
            "atom.add.release.gpu",
            "void",
            &["i32", "ptr"],
            Effects::WRITES,
        )
        .reached_through("grid::sync")
        .floor(&["sm_70"], 60)
        .call(&Effects::WRITES.inline_ptx(GRID_BARRIER_PTX, "r", "i32 %a")),
    );
    let plain = [
        ("grid::wait_for_prerequisites", "griddepcontrol.wait", 78),
        ("grid::launch_dependents", "griddepcontrol.launch_dependents", 78),
        ("fence::threadfence_cluster", "fence.acq_rel.cluster", 78),
        ("fence::mbarrier_init", "fence.mbarrier_init.release.cluster", 80),
        ("fence::proxy_async", "fence.proxy.async", 80),
        ("fence::proxy_async_shared", "fence.proxy.async.shared::cta", 80),
    ];
    for (path, instruction, ptx) in plain {
        let entry = entry(path, instruction, "void", &[], Effects::WRITES).floor(&["sm_90"], ptx);
        entries.push(entry.ptx(&format!("{instruction};"), ""));
    }
    entries
}
