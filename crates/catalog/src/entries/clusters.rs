//! A block's place in its cluster, and the shared memory of the cluster's other blocks.

use crate::builder::entry;
use crate::effects::Effects;
use crate::intrinsic::Intrinsic;

pub(super) fn entries() -> Vec<Intrinsic> {
    let mut registers = vec![
        ("block_rank".to_owned(), "cluster_ctarank".to_owned()),
        ("size".to_owned(), "cluster_nctarank".to_owned()),
    ];
    for (name, register) in [
        ("clusterRelativeBlockIdx", "cluster_ctaid"),
        ("clusterDim", "cluster_nctaid"),
        ("clusterIdx", "clusterid"),
        ("clusterGridDim", "nclusterid"),
    ] {
        registers.extend(
            ["x", "y", "z"].map(|axis| (format!("{name}_{axis}"), format!("{register}.{axis}"))),
        );
    }
    let read = |(name, register): (String, String)| {
        entry(&format!("cluster::{name}"), &format!("%{register}"), "i32", &[], Effects::PURE)
            .floor(&["sm_90"], 78)
            .call(&format!("@llvm.nvvm.read.ptx.sreg.{}()", register.replace('_', ".")))
    };
    let map = entry("cluster::map", "mapa.u64", "ptr", &["ptr", "i32", "ptr"], Effects::PURE)
        .reached_through("cluster::map_shared")
        .floor(&["sm_90"], 78)
        .call(&Effects::PURE.inline_ptx("mapa.u64 $0, $1, $2;", "=l,l,r", "ptr %a, i32 %b"));
    registers.into_iter().map(read).chain([map]).collect()
}
