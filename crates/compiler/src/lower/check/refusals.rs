//! Reports the markers that each kernel still reaches. `lower::refusal` says why.

use std::collections::HashSet;

use crate::analysis::references::References;
use crate::error::Error;
use crate::finding::Finding;
use crate::lower::code::Code;
use crate::lower::refusal::Cause;
use crate::lower::suspects::{Route, Suspect};
use crate::symbol::{self, path_of};

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let suspects = &code.suspects;
    if suspects.all.is_empty() {
        return Ok(());
    }
    let (references, mut findings) = (References::of(&code.module), Vec::new());
    for (kernel, entry) in code.entries() {
        let (reach, mut reported) = (references.reach(entry.global()), HashSet::new());
        for marker in reach.order.iter().copied() {
            let Some(Suspect { cause, target }) = suspects.of_marker(&marker.name()) else {
                continue;
            };
            if *cause == Cause::Heap && suspects.with_heap.contains(&kernel.entry)
                || suspects.is_on_fast_path(&kernel.entry, &marker.name())
            {
                continue;
            }
            let Route { functions: mut call_path, packages, place } =
                suspects.route(&kernel.entry, &marker.name(), reach.place_of(marker));
            // One finding is enough for each cause and each last function outside the libraries, and one
            // for all the x86 intrinsics behind a line.
            let last = call_path.iter().rfind(|name| !symbol::is_library(name)).cloned();
            let key = match (cause, &place) {
                (Cause::X86Intrinsic(_), Some(place)) => (None, Some(format!("{place:?}"))),
                _ => (Some(cause), last),
            };
            if reported.insert(key) {
                call_path.extend(target.as_deref().map(|name| path_of(name).to_owned()));
                let (problem, help) = cause.describe(kernel, &code.job);
                let finding = Finding::new(&kernel.name, problem, &help);
                findings.push(Finding { place, call_path, packages, ..finding });
            }
        }
    }
    code.findings.extend(findings);
    Ok(())
}
