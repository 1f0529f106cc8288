//! Settles how each kernel's meetings are checked. A meeting is the barrier of safe shared memory.
//!
//! As the catalog lowers it, a meeting checks at run time that all threads came with one key. Where
//! that is proved, it becomes a plain barrier. Where it is not, the kernel's plain barriers are made
//! to take part in the check, so that a thread at one cannot pass for a thread at a meeting.

use std::collections::HashSet;

use cukiln_catalog::{Effects, MEETING_BYSTANDER, PLAIN_BARRIER};

use crate::analysis::divergence::{functions_from, meets_uniformly};
use crate::analysis::intrinsics::{is_barrier, is_meeting};
use crate::analysis::references::References;
use crate::error::Error;
use crate::llvm::Builder;
use crate::lower::code::Code;

const PLAIN: &str = "cukiln.plain_barrier";
const BYSTANDER: &str = "cukiln.bystander";

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    if !code.module.instructions().into_iter().any(is_meeting) {
        return Ok(());
    }
    let bystander = Effects::BARRIER.inline_ptx(MEETING_BYSTANDER, "", "");
    code.module.link_helpers(&format!(
        "define void @{PLAIN}() alwaysinline convergent {{\ncall void {PLAIN_BARRIER}\nret void\n}}
         define void @{BYSTANDER}() alwaysinline convergent {{\ncall void {bystander}\nret void\n}}"
    ))?;
    let (references, mut proved) = (References::of(&code.module), Vec::new());
    let (mut plain, mut bystanders) = (Vec::new(), HashSet::new());
    for (kernel, entry) in code.entries() {
        let instructions = functions_from(entry, &references).flat_map(|it| it.instructions());
        let (meetings, others): (Vec<_>, Vec<_>) =
            instructions.filter(|it| is_barrier(*it)).partition(|it| is_meeting(*it));
        if meetings.is_empty() {
            continue;
        }
        if meets_uniformly(entry, &references) {
            plain.extend(meetings);
            proved.push(kernel);
        } else {
            bystanders.extend(others);
        }
    }
    let helper = |name| code.module.function(name).expect("it was just linked");
    for meeting in plain {
        Builder::before(meeting).call(helper(PLAIN), &[]);
        meeting.replace_with(code.module.integer(meeting.ty(), 1).value());
    }
    for barrier in bystanders {
        Builder::before(barrier).call(helper(BYSTANDER), &[]);
        barrier.erase();
    }
    code.run_llvm("always-inline")?;
    code.module.run_on("instsimplify,simplifycfg,adce", Some(&code.machine), |module| {
        proved.iter().filter_map(|kernel| module.function(&kernel.entry)).collect()
    })?;
    code.run_llvm("globaldce")
}
