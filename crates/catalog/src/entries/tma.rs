//! The tensor memory accelerator: tensor copies, bulk copies and their groups.
//!
//! The last `ptr` of most is the caller's location, which only the CPU executor reads.

use crate::asm::Asm;
use crate::builder::{Entry, Types, entry};
use crate::effects::Effects;
use crate::intrinsic::Intrinsic;

const EFFECTS: Effects = Effects::WRITES;
const RANKS: &[&[u64]] = &[&[1], &[2], &[3], &[4], &[5]];
/// The rank, the map, the coordinates, the tile and the location.
const STORE: Types = &["i64", "ptr", "ptr", "ptr", "ptr"];
const COUNTED: &str = "mbarrier::complete_tx::bytes";

fn private(name: &str, public_name: &str, instruction: &str, parameters: Types) -> Entry {
    entry(&format!("tma::instructions::{name}"), instruction, "void", parameters, EFFECTS)
        .reached_through(public_name)
        .floor(&["sm_90"], 80)
}

/// The map and its coordinates. The library has the outermost first, and PTX the innermost.
fn tensor(asm: &mut Asm, rank: u64) -> String {
    let map = asm.value("ptr", "%b");
    format!("[{map}, {}]", asm.vector("i32", "%c", (0..rank as usize).rev()))
}

fn load(rank: u64, is_multicast: bool) -> String {
    let mut asm = Asm::default();
    let (from, to, barrier) = (tensor(&mut asm, rank), asm.shared("%d"), asm.shared("%e"));
    let instruction = format!("cp.async.bulk.tensor.{rank}d.shared::cluster.global.{COUNTED}");
    let template = if is_multicast {
        let blocks = asm.value("i16", "%f");
        format!("{instruction}.multicast::cluster [{to}], {from}, [{barrier}], {blocks};")
    } else {
        format!("{instruction} [{to}], {from}, [{barrier}];")
    };
    asm.finish(EFFECTS, &template)
}

fn store(rank: u64, instruction: &str, operation: &str) -> String {
    let mut asm = Asm::default();
    let (to, from) = (tensor(&mut asm, rank), asm.shared("%d"));
    let template =
        format!("{instruction}.{rank}d.global.shared::cta{operation}.bulk_group {to}, [{from}];");
    asm.finish(EFFECTS, &template)
}

fn tensor_copies() -> Vec<Intrinsic> {
    const COPY: &str = "cp.async.bulk.tensor";
    const REDUCE: &str = "cp.reduce.async.bulk.tensor";
    let mut entries = vec![
        private("load", "TensorMap::load", COPY, &["i64", "ptr", "ptr", "ptr", "ptr", "ptr"])
            .of_constants(RANKS, |rank| load(rank[0], false)),
        private(
            "load_multicast",
            "TensorMap::load_multicast",
            COPY,
            &["i64", "ptr", "ptr", "ptr", "ptr", "i16", "ptr"],
        )
        .of_constants(RANKS, |rank| load(rank[0], true)),
        private("store", "TensorMapMut::store", COPY, STORE)
            .of_constants(RANKS, |rank| store(rank[0], COPY, "")),
        private("prefetch", "TensorMap::prefetch", "prefetch.tensormap", &["ptr"])
            .ptx("prefetch.tensormap [$0];", "l"),
    ];
    for operation in ["add", "min", "max", "and", "or", "xor"] {
        let name = format!("reduce_{operation}");
        let entry = private(&name, &format!("TensorMapMut::{name}"), REDUCE, STORE);
        entries.push(
            entry.of_constants(RANKS, move |rank| store(rank[0], REDUCE, &format!(".{operation}"))),
        );
    }
    entries
}

fn bulk_copies() -> Vec<Intrinsic> {
    const COPY: &str = "cp.async.bulk";
    let lowered = |name: &str, parameters: Types, template: &dyn Fn(&mut Asm) -> String| {
        let mut asm = Asm::default();
        let template = template(&mut asm);
        private(name, &format!("tma::{name}"), COPY, parameters).ir(asm.finish(EFFECTS, &template))
    };
    vec![
        lowered("copy_to_shared", &["ptr", "ptr", "i32", "ptr", "ptr"], &|asm| {
            let [to, from, bytes, barrier] =
                [asm.shared("%a"), asm.global("%b"), asm.value("i32", "%c"), asm.shared("%d")];
            format!(
                "{COPY}.shared::cluster.global.{COUNTED} [{to}], [{from}], {bytes}, [{barrier}];"
            )
        }),
        lowered("copy_to_global", &["ptr", "ptr", "i32", "ptr"], &|asm| {
            let [to, from, bytes] = [asm.global("%a"), asm.shared("%b"), asm.value("i32", "%c")];
            format!("{COPY}.global.shared::cta.bulk_group [{to}], [{from}], {bytes};")
        }),
        lowered("copy_to_block", &["ptr", "ptr", "i32", "ptr", "i32", "ptr"], &|asm| {
            let [to, from, bytes] = [asm.shared("%a"), asm.shared("%b"), asm.value("i32", "%c")];
            let [barrier, block] = [asm.shared("%d"), asm.value("i32", "%e")];
            format!(
                "{{ .reg .b32 far, done; mapa.shared::cluster.u32 far, {to}, {block}; \
                 mapa.shared::cluster.u32 done, {barrier}, {block}; \
                 {COPY}.shared::cluster.shared::cta.{COUNTED} [far], [{from}], {bytes}, [done]; }}"
            )
        }),
    ]
}

pub(super) fn entries() -> Vec<Intrinsic> {
    let commit = private("commit_group", "tma::commit_group", "cp.async.bulk.commit_group", &[])
        .ptx("cp.async.bulk.commit_group;", "");
    let waits = [("wait_group", ""), ("wait_group_read", ".read")].map(|(name, suffix)| {
        let instruction = format!("cp.async.bulk.wait_group{suffix}");
        private(name, &format!("tma::{name}"), &instruction, &["i32", "ptr"]).of_constants(
            &[&[0], &[7]],
            move |pending| {
                Asm::default().finish(EFFECTS, &format!("{instruction} {};", pending[0]))
            },
        )
    });
    tensor_copies().into_iter().chain(bulk_copies()).chain([commit]).chain(waits).collect()
}
