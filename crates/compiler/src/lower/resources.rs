//! Checks what a kernel asks of the hardware against what the arch has.

use cukiln_formats::arch::Arch;
use cukiln_formats::stage::{Kernel, LaunchBounds};

use super::entry::{
    LARGE_PARAMETER_BYTES, LARGE_PARAMETERS_CC, SMALL_PARAMETER_BYTES, parameter_bytes,
};
use crate::graph::Graph;
use crate::llvm::Module;
use crate::symbol::address_space;
use crate::target::{Limits, STATIC_SHARED_BYTES};
use crate::{Error, Finding};

/// Whether a kernel may fit one arch and not another.
pub(super) fn depends_on_arch(kernel: &Kernel) -> bool {
    parameter_bytes(kernel) > SMALL_PARAMETER_BYTES
        || kernel.launch_bounds.is_some_and(|bounds| bounds.min_blocks.is_some())
}

pub(super) fn check(
    module: &Module<'_>,
    graph: &Graph,
    kernels: &[Kernel],
    arch: Arch,
) -> Result<Vec<Finding>, Error> {
    let (limits, arch) = (Limits::of(arch)?, arch.to_real());
    let mut findings = Vec::new();
    for kernel in kernels {
        let mut report = |problem: String, help: &str| {
            findings.push(Finding {
                kernel: kernel.name.clone(),
                problem,
                call_path: Vec::new(),
                help: help.to_owned(),
            });
        };
        let shared = shared_bytes(module, graph, kernel);
        if shared > STATIC_SHARED_BYTES {
            report(
                format!(
                    "has {shared} bytes of static shared memory, and {arch} allows {STATIC_SHARED_BYTES}"
                ),
                "use less, or a DynamicSharedArray, which may be larger",
            );
        }
        let parameters = parameter_bytes(kernel);
        let most = if arch.cc >= LARGE_PARAMETERS_CC {
            LARGE_PARAMETER_BYTES
        } else {
            SMALL_PARAMETER_BYTES
        };
        if parameters > most {
            report(
                format!("has {parameters} bytes of arguments, and {arch} allows {most}"),
                "pass the large ones in a buffer",
            );
        }
        if let Some(LaunchBounds { max_threads, min_blocks: Some(blocks) }) = kernel.launch_bounds {
            let by_threads =
                limits.threads_per_multiprocessor / max_threads.max(1).next_multiple_of(32);
            let by_memory = (limits.shared_kib_per_multiprocessor << 10) / shared.max(1);
            let fit = u64::from(by_threads.min(limits.blocks_per_multiprocessor)).min(by_memory);
            if u64::from(blocks) > fit {
                report(
                    format!(
                        "has launch bounds of {blocks} blocks of {max_threads} threads, and with its {shared} bytes of \
                         shared memory a multiprocessor of {arch} holds {fit}"
                    ),
                    "lower the second number of #[launch_bounds]",
                );
            }
        }
    }
    Ok(findings)
}

fn shared_bytes(module: &Module<'_>, graph: &Graph, kernel: &Kernel) -> u64 {
    let reached =
        module.function(&kernel.entry).map(|entry| graph.reach(entry).order).unwrap_or_default();
    let arrays = reached.into_iter().filter(|global| {
        global.address_space() == address_space::SHARED && !global.is_declaration()
    });
    arrays.fold(0, |end, array| {
        end.next_multiple_of(array.alignment().max(1).into()) + module.size_of(array.value_type())
    })
}
