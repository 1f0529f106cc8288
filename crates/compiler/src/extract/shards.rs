//! Splits kernels into shards, and notes what each kernel's reach means for its launch.

use std::collections::HashMap;

use cukiln_catalog::LIBRARY_PATH;
use cukiln_formats::digest::blake3_hex;
use cukiln_formats::stage::Kernel;

use super::kernels::Found;
use crate::graph::Graph;
use crate::llvm::Module;
use crate::symbol::{BODY_PREFIX, address_space};

/// The kernels of each shard, sorted by entry.
///
/// A kernel's shard depends only on its name, so adding or editing one moves no other. Kernels that
/// share a writable global stay together, as each image has its own copy of it.
pub(super) fn assign(
    module: &Module<'_>,
    graph: &Graph,
    found: &mut [Found],
    count: usize,
) -> Vec<Vec<Kernel>> {
    let requirements = [1, 2].map(|dims| {
        (dims, module.function(&format!("{LIBRARY_PATH}thread::require_{dims}d_launch")))
    });
    // A union-find forest in which a group's root is its first kernel.
    let mut parents: Vec<usize> = (0..found.len()).collect();
    let mut first_users = HashMap::new();
    for (index, Found { kernel, .. }) in found.iter_mut().enumerate() {
        let body = module.function(&format!("{BODY_PREFIX}{}", kernel.entry));
        let reach = graph.reach(body.expect("each body was kept"));
        let required = requirements
            .iter()
            .find(|(_, function)| function.is_some_and(|function| reach.contains(function)));
        kernel.launch_dims = required.map_or(3, |(dims, _)| *dims);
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
