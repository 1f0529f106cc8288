//! Reports the markers that each kernel still reaches. `lower::refusal` says why.

use std::collections::HashSet;

use crate::analysis::references::References;
use crate::error::Error;
use crate::lower::code::Code;
use crate::lower::refusal::Suspect;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let suspects = std::mem::take(&mut code.suspects);
    if suspects.is_empty() {
        return Ok(());
    }
    let (references, mut findings) = (References::of(&code.module), Vec::new());
    for ((_, entry), suspects) in code.entries().zip(suspects).filter(|(_, it)| !it.is_empty()) {
        let (reach, mut reported) = (references.reach(entry.global()), HashSet::new());
        for Suspect { marker, finding, key } in suspects {
            let survives =
                code.module.function(&marker).is_some_and(|it| reach.contains(it.global()));
            if survives && reported.insert(key) {
                findings.push(finding);
            }
        }
    }
    code.findings.extend(findings);
    Ok(())
}
