//! Settles how each kernel's meetings are checked. A meeting is the barrier of safe shared memory.
//!
//! As the catalog lowers it, a meeting checks at run time that all threads came with one key. Where
//! that is proved, it becomes a plain barrier, or nothing if it waits for readers that cannot exist. Where it is not, the kernel's plain barriers are made
//! to take part in the check, so that a thread at one cannot pass for a thread at a meeting.

use std::collections::HashSet;

use cukiln_catalog::{Effects, MEETING_BYSTANDER, PLAIN_BARRIER};

use crate::analysis::cfg::{Cfg, flood};
use crate::analysis::divergence::{functions_from, meets_uniformly};
use crate::analysis::dominators::Dominators;
use crate::analysis::intrinsics::{is_barrier, is_meeting};
use crate::analysis::references::References;
use crate::error::Error;
use crate::llvm::{Builder, Instruction, Kind, Opcode};
use crate::lower::code::Code;

/// In a meeting's first operand: memory is read after it. Before one without this, threads stop reading.
const TO_READ: u64 = 1 << 63;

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
            let cfg = Cfg::of(entry);
            plain.extend(meetings.iter().map(|it| (*it, barrier_place(*it, &meetings, &cfg))));
            proved.push(kernel);
        } else {
            bystanders.extend(others);
        }
    }
    let helper = |name| code.module.function(name).expect("it was just linked");
    for place in plain.iter().filter_map(|(_, place)| *place) {
        Builder::before(place).call(helper(PLAIN), &[]);
    }
    for (meeting, _) in plain {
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

/// Where a proved meeting's barrier goes. One that ends the reads of some memory needs none if no
/// meeting that begins them comes before.
fn barrier_place<'m>(
    meeting: Instruction<'m>,
    all: &[Instruction<'m>],
    cfg: &Cfg<'m>,
) -> Option<Instruction<'m>> {
    let Some((purpose, has_memory)) = key(meeting).filter(|(purpose, _)| purpose & TO_READ == 0)
    else {
        return Some(meeting);
    };
    // A collective names its memory by address, and a phase its memories by bits.
    let may_begin_reads = |other: Instruction<'m>| match key(other) {
        Some((theirs, _)) if theirs & TO_READ == 0 => false,
        Some((_, true)) => has_memory && other.operand(1) == meeting.operand(1),
        Some((theirs, false)) => !has_memory && theirs & purpose != 0,
        None => true,
    };
    let follows_reads =
        |place| all.iter().any(|other| may_begin_reads(*other) && cfg.may_precede(*other, place));
    // At the top of a loop it may wait only for the last round, and then goes to the bottom. There it
    // also keeps the assembler from sinking the loads that `read_ahead` starts early.
    let at_bottom =
        ends_of_loop_before(meeting, cfg).filter(|[preheader, _]| !follows_reads(*preheader));
    follows_reads(meeting).then(|| at_bottom.map_or(meeting, |[_, latch]| latch))
}

/// The terminators of the preheader and the latch, if `meeting` is the first thing in a loop that may
/// touch memory, and the loop has one of each that runs once a round.
fn ends_of_loop_before<'m>(
    meeting: Instruction<'m>,
    cfg: &Cfg<'m>,
) -> Option<[Instruction<'m>; 2]> {
    let header = cfg.number_of(meeting);
    let mut earlier = meeting.block().instructions().take_while(|it| *it != meeting);
    let is_first = earlier.all(|it| it.is(Opcode::Phi) || it.opcode().is_integer_arithmetic());
    let (&[one, other], dominators) = (&cfg.predecessors[header][..], Dominators::of(cfg)) else {
        return None;
    };
    let ends = match [one, other].map(|block| dominators.dominates(header, block)) {
        [false, true] => [one, other],
        [true, false] => [other, one],
        _ => return None,
    };
    // A latch that is in an inner loop too may run more often in some threads.
    let (latch, onwards) = (ends[1], cfg.successors[ends[1]].iter().copied());
    let runs_once = !flood(&cfg.successors, onwards, Some(header))[latch];
    (is_first && runs_once).then(|| ends.map(|block| cfg.blocks[block].terminator()))
}

/// A meeting's purpose and whether it names memory, if both operands are constants.
fn key(meeting: Instruction<'_>) -> Option<(u64, bool)> {
    let memory = meeting.operand(1).as_constant()?;
    Some((meeting.operand(0).as_integer()?, memory.kind() != Kind::Null))
}
