//! Removes the markers that survived and refused no kernel.
//!
//! One of the heap is in a kernel that asked for it. Any other becomes a trap: it is on a fast path for
//! x86 that never runs, or in code that only formats a panic's message, which is then cut short.

use crate::error::Error;
use crate::llvm::Linkage;
use crate::lower::code::Code;
use crate::lower::refusal::Cause;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let (module, mut has_traps) = (&code.module, false);
    for (name, cause) in code.suspects.markers() {
        let Some(marker) = module.function(&name) else { continue };
        if *cause == Cause::Heap {
            marker.call_sites().into_iter().for_each(|call| call.erase());
        } else {
            let trap = module.declare("llvm.trap", module.context().procedure_type(&[]));
            marker.define_as_unreachable().call(trap, &[]);
            marker.add_attribute("alwaysinline");
            marker.set_linkage(Linkage::Internal);
            has_traps = true;
        }
    }
    if has_traps {
        code.run_llvm("always-inline,function(simplifycfg,adce),globaldce")
    } else {
        Ok(())
    }
}
