//! Checks what a kernel asks of the hardware against what the arch has.

use cukiln_formats::stage::{Kernel, LaunchBounds};

use crate::analysis::references::References;
use crate::error::Error;
use crate::finding::Finding;
use crate::llvm::Function;
use crate::lower::code::Code;
use crate::lower::job::Job;
use crate::parameters;
use crate::target::{Limits, STATIC_SHARED_BYTES};

/// Whether kernels that fit the requested arch may still not fit the one that they claim.
pub(in crate::lower) fn may_not_fit(job: &Job<'_>) -> bool {
    let depends_on_arch = |kernel: &Kernel| {
        parameters::bytes(kernel) > parameters::SMALL_BYTES
            || kernel.launch_bounds.is_some_and(|bounds| bounds.min_blocks.is_some())
    };
    Limits::of(job.held_to()).is_ok() && job.kernels.iter().any(depends_on_arch)
}

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    if code.job.claim.is_some() && !may_not_fit(&code.job) {
        return Ok(());
    }
    let (limits, arch) = (Limits::of(code.job.held_to())?, code.job.held_to().to_real());
    let (references, mut findings) = (References::of(&code.module), Vec::new());
    for (kernel, entry) in code.entries() {
        let mut report =
            |problem: String, help: &str| findings.push(Finding::new(&kernel.name, problem, help));
        let shared = shared_bytes(entry, &references);
        if shared > STATIC_SHARED_BYTES {
            report(
                format!(
                    "has {shared} bytes of static shared memory, and {arch} allows {STATIC_SHARED_BYTES}"
                ),
                "use less, or a DynamicSharedArray, which may be larger",
            );
        }
        let bytes = parameters::bytes(kernel);
        let most = if arch.cc >= parameters::LARGE_FROM_CC {
            parameters::LARGE_BYTES
        } else {
            parameters::SMALL_BYTES
        };
        if bytes > most {
            report(
                format!("has {bytes} bytes of arguments, and {arch} allows {most}"),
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
    code.findings.extend(findings);
    Ok(())
}

fn shared_bytes<'m>(entry: Function<'m>, references: &References<'m>) -> u64 {
    references.shared_arrays(entry).into_iter().fold(0, |end, array| {
        let size = entry.module().size_of(array.value_type());
        end.next_multiple_of(array.alignment().max(1).into()) + size
    })
}
