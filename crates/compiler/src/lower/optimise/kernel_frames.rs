//! In a debug build, makes each entry the frame of its kernel's own function.
//!
//! Both have one name, so a breakpoint on it would stop twice, and first where there is no argument to show.

use super::debugged_functions::shield;
use crate::debugging::is_debugged;
use crate::error::Error;
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    if !code.job.is_debug {
        return Ok(());
    }
    let mut merged = Vec::new();
    for (kernel, entry) in code.entries() {
        // By now an entry only reads the arguments, and calls that function.
        entry.drop_debug_info();
        let own = entry.calls().filter_map(|it| it.called_function()).filter(|it| is_debugged(*it));
        // A kernel that another one calls needs its debug info for itself.
        let own = own.last().filter(|it| it.call_sites().len() == 1 && !it.is_address_taken());
        if let Some(own) = own {
            ["noinline", "optnone"].into_iter().for_each(|it| own.remove_attribute(it));
            own.add_attribute("alwaysinline");
            // As the call has no line, the inliner leaves the body's lines as they are.
            entry.take_subprogram(own);
            merged.push(&kernel.entry);
        }
    }
    code.run_llvm("always-inline,globaldce")?;
    merged.into_iter().filter_map(|name| code.module.function(name)).for_each(shield);
    Ok(())
}
