//! Splits kernels into shards, and notes what each kernel's reach means for its launch.

use std::collections::HashMap;

use cukiln_catalog::CATALOG;
use cukiln_formats::digest::blake3_hex;
use cukiln_formats::stage::Kernel;

use super::kernels::Found;
use crate::analysis::references::References;
use crate::llvm::Module;
use crate::symbol::{self, address_space};

/// The kernels of each shard, sorted by entry.
///
/// A kernel's shard depends only on its name, so adding or editing one moves no other. Kernels that
/// share a writable global stay together, as each image has its own copy of it.
pub(super) fn assign(
    module: &Module<'_>,
    found: &mut [Found<'_>],
    count: usize,
) -> Vec<Vec<Kernel>> {
    let references = References::of(module);
    let limiting = CATALOG.iter().filter(|intrinsic| intrinsic.launch_dims < 3);
    let limits: Vec<_> =
        limiting.filter_map(|it| Some((module.function(&it.path)?, it.launch_dims))).collect();
    // A union-find forest in which a group's root is its first kernel.
    let mut parents: Vec<usize> = (0..found.len()).collect();
    let mut first_users = HashMap::new();
    for (index, Found { kernel, .. }) in found.iter_mut().enumerate() {
        let body = module.function(&symbol::body_of(&kernel.entry)).expect("each body was kept");
        let reach = references.reach(body.global());
        let reached = limits.iter().filter(|(function, _)| reach.contains(function.global()));
        kernel.launch_dims = reached.map(|(_, dims)| *dims).min().unwrap_or(3);
        for global in
            reach.order.into_iter().filter(|global| global.address_space() == address_space::GLOBAL)
        {
            let roots = [*first_users.entry(global).or_insert(index), index]
                .map(|kernel| root(&parents, kernel));
            parents[roots[0].max(roots[1])] = roots[0].min(roots[1]);
        }
    }

    let mut shards = vec![Vec::new(); count];
    for (index, Found { kernel, .. }) in found.iter().enumerate() {
        let digest = blake3_hex(found[root(&parents, index)].kernel.entry.as_bytes());
        let hash = usize::from_str_radix(&digest[..8], 16).expect("a digest is hex");
        shards[hash % count].push(kernel.clone());
    }
    shards
}

fn root(parents: &[usize], mut kernel: usize) -> usize {
    while parents[kernel] != kernel {
        kernel = parents[kernel];
    }
    kernel
}
