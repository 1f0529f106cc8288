//! Finds the user's loop for each cliff of a build.

use cukiln_compiler::extract::Shard;
use cukiln_compiler::{Finding, lower, place_in_ptx};
use cukiln_finalizer::{Toolkit, spills_in};
use cukiln_formats::arch::Arch;
use cukiln_formats::cliff::Loss;
use cukiln_formats::stage::Cliff;

/// The build's `cliffs`, each at the lines where the traced shard has it, or else at its kernel's.
pub(super) fn locate(
    cliffs: &[Cliff],
    toolkit: &Toolkit,
    arch: Arch,
    shard: &Shard,
    output: &lower::Output,
) -> Vec<Cliff> {
    let mut traced = output.lowered.cliffs.clone();
    if cliffs.iter().any(|cliff| cliff.loss == Loss::LoopSpill) {
        // A kernel that calls the user's C++ does not assemble alone, and so gets its own line.
        let spills = spills_in(toolkit, arch, &output.ptx, &output.lowered).unwrap_or_default();
        traced.extend(spills.into_iter().map(|(cliff, line)| Cliff {
            place: line.and_then(|line| place_in_ptx(&output.ptx, line)),
            ..cliff
        }));
    }
    let is_alike = |a: &Cliff, b: &Cliff| a.kernel == b.kernel && a.loss.name() == b.loss.name();
    traced.retain(|it| cliffs.iter().any(|cliff| is_alike(it, cliff)));
    let mut all = cliffs.to_vec();
    all.retain(|cliff| !traced.iter().any(|it| is_alike(it, cliff)));
    all.extend(traced);
    for cliff in all.iter_mut().filter(|cliff| cliff.place.is_none()) {
        cliff.place = shard.kernels.places.as_ref().and_then(|it| it.get(&cliff.kernel).cloned());
    }
    all.sort_by_key(|cliff| cliff.place.clone().map(|place| (place.file, place.line)));
    all
}

pub(super) fn finding(cliff: &Cliff) -> Finding {
    let finding = Finding::new(&cliff.kernel, cliff.loss.problem(), &cliff.help());
    Finding { place: cliff.place.clone(), ..finding }
}
