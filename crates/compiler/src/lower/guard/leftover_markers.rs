//! Removes the markers that survived and refused no kernel.
//!
//! One of the heap is in a kernel that asked for it. Any other becomes a trap: it is on a fast path for
//! x86 that never runs, or in code that only formats a panic's message, which is then cut short.

use std::collections::BTreeSet;

use crate::error::Error;
use crate::llvm::Linkage;
use crate::lower::code::Code;
use crate::lower::refusal::Cause;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let (module, mut has_traps) = (&code.module, false);
    let mut shielded = BTreeSet::new();
    for (name, cause) in code.suspects.markers() {
        let Some(marker) = module.function(&name) else { continue };
        if *cause == Cause::Heap {
            marker.call_sites().into_iter().for_each(|call| call.erase());
        } else {
            let callers = marker.call_sites().into_iter().map(|call| call.function());
            shielded.extend(callers.filter(|it| it.has_attribute("optnone")).map(|it| it.name()));
            let trap = module.declare("llvm.trap", module.context().procedure_type(&[]));
            marker.define_as_unreachable().call(trap, &[]);
            marker.add_attribute("alwaysinline");
            marker.set_linkage(Linkage::Internal);
            has_traps = true;
        }
    }
    if !has_traps {
        return Ok(());
    }
    // What follows a trap must go from a debug build too, as the back end may not know it.
    shielded
        .iter()
        .filter_map(|it| module.function(it))
        .for_each(|it| it.remove_attribute("optnone"));
    code.run_llvm("always-inline,function(simplifycfg,adce),globaldce")?;
    shielded
        .iter()
        .filter_map(|it| code.module.function(it))
        .for_each(|it| it.add_attribute("optnone"));
    Ok(())
}
