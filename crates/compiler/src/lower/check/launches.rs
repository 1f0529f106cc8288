//! Checks a kernel's launch attributes against the arch, and against what the kernel does.

use cukiln_catalog::GRID_BARRIER;
use cukiln_formats::stage::Kernel;

use crate::analysis::divergence::functions_from;
use crate::analysis::intrinsics::catalog_entry;
use crate::analysis::references::References;
use crate::error::Error;
use crate::finding::Finding;
use crate::lower::code::Code;
use crate::lower::job::Job;
use crate::target::CLUSTERS_FROM_CC;

fn has_clusters_too_early(kernel: &Kernel, job: &Job<'_>) -> bool {
    kernel.launch.cluster.is_some() && job.held_to().cc < CLUSTERS_FROM_CC
}

/// Whether the arch lacks what one of the kernels' attributes asks for.
pub(in crate::lower) fn is_lacking(job: &Job<'_>) -> bool {
    job.kernels.iter().any(|kernel| has_clusters_too_early(kernel, job))
}

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let (job, references, mut findings) = (&code.job, References::of(&code.module), Vec::new());
    for (kernel, entry) in code.entries() {
        if has_clusters_too_early(kernel, job) {
            let problem =
                format!("has #[cluster_launch], and {} has no clusters", job.held_to().to_real());
            let help = "declare #[needs_cc(9.0)] to leave it out of older archs";
            findings.push(Finding::new(&kernel.name, problem, help));
        }
        // The build for the requested arch reports this one.
        if kernel.launch.cooperative || job.claim.is_some() {
            continue;
        }
        let mut instructions = functions_from(entry, &references).flat_map(|it| it.instructions());
        if instructions.any(|it| catalog_entry(it).is_some_and(|it| it.path == GRID_BARRIER)) {
            let problem = "reaches `grid::sync`, but its blocks need not all run at once";
            let help = "put #[cooperative_launch] after its #[kernel]";
            findings.push(Finding::new(&kernel.name, problem, help));
        }
    }
    code.findings.extend(findings);
    Ok(())
}
