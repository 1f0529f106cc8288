//! Splits kernels into shards, and notes what each kernel's reach means for its launch.

use std::collections::{HashMap, HashSet};

use cukiln_catalog::CATALOG;
use cukiln_formats::digest::blake3_hex;
use cukiln_formats::stage::Kernel;

use super::kernels::Found;
use crate::analysis::references::References;
use crate::llvm::{Callee, Function, Module};
use crate::symbol::{self, address_space};

/// Each shard costs LLVM and the assembler a start, which takes as long as a few small kernels.
const KERNELS_PER_SHARD: usize = 12;
const MAX_CHOSEN_SHARDS: usize = 256;

/// The kernels of each shard, sorted by entry.
///
/// A kernel's shard depends only on its name and the count, so editing one moves no other. Kernels
/// that share a writable global stay together, as each image has its own copy of it. Unless the user
/// gave the count, so do all that could hand each other a function's address.
pub(super) fn assign(
    module: &Module<'_>,
    found: &mut [Found<'_>],
    count: Option<usize>,
) -> Vec<Vec<Kernel>> {
    let references = References::of(module);
    let limiting = CATALOG.iter().filter(|intrinsic| intrinsic.launch_dims < 3);
    let limits: Vec<_> =
        limiting.filter_map(|it| Some((module.function(&it.path)?, it.launch_dims))).collect();
    let pointing =
        module.definitions().into_iter().filter(|it| count.is_none() && has_pointers(*it));
    let pointing: HashSet<_> = pointing.map(|function| function.global()).collect();
    // A union-find forest in which a group's root is its first kernel.
    let mut parents: Vec<usize> = (0..found.len()).collect();
    let mut first_users = HashMap::new();
    for (index, Found { kernel, .. }) in found.iter_mut().enumerate() {
        let body = module.function(&symbol::body_of(&kernel.entry)).expect("each body was kept");
        let reach = references.reach(body.global());
        let reached = limits.iter().filter(|(function, _)| reach.contains(function.global()));
        kernel.launch_dims = reached.map(|(_, dims)| *dims).min().unwrap_or(3);
        for global in reach.order {
            let shared = match global.address_space() {
                address_space::GLOBAL => Some(global),
                _ if pointing.contains(&global) => None,
                _ => continue,
            };
            let roots = [*first_users.entry(shared).or_insert(index), index]
                .map(|kernel| root(&parents, kernel));
            parents[roots[0].max(roots[1])] = roots[0].min(roots[1]);
        }
    }

    let count = count.unwrap_or_else(|| count_for(found.len()));
    let mut shards = vec![Vec::new(); count];
    for (index, Found { kernel, .. }) in found.iter().enumerate() {
        let digest = blake3_hex(found[root(&parents, index)].kernel.entry.as_bytes());
        let hash = usize::from_str_radix(&digest[..8], 16).expect("a digest is hex");
        shards[hash % count].push(kernel.clone());
    }
    shards
}

/// A power of two, so that a crate which grows seldom has its kernels dealt out anew.
fn count_for(kernels: usize) -> usize {
    kernels.div_ceil(KERNELS_PER_SHARD).next_power_of_two().min(MAX_CHOSEN_SHARDS)
}

/// Whether it is pointed to or calls through a pointer. Formatting does both, with no address that
/// outlives the thread.
fn has_pointers(function: Function<'_>) -> bool {
    let is_indirect = function.calls().any(|call| matches!(call.callee(), Callee::Pointer));
    if !is_indirect && !function.is_address_taken() {
        return false;
    }
    let path = symbol::demangle(&function.name());
    let formats =
        symbol::owner(&path).starts_with("core::fmt::") || path.contains(" as core::fmt::");
    // A `&dyn Debug` points to its drop too.
    !formats && (is_indirect || !path.starts_with("core::ptr::drop_in_place"))
}

fn root(parents: &[usize], mut kernel: usize) -> usize {
    while parents[kernel] != kernel {
        kernel = parents[kernel];
    }
    kernel
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_count_doubles_with_the_kernels() {
        let kernels = [0, 1, 12, 13, 24, 25, 364, 3072, 100_000];
        assert_eq!(kernels.map(count_for), [1, 1, 1, 2, 2, 4, 32, 256, 256]);
    }
}
