//! Runs a pack's kernels on one route, and says of each that differs whose fault that is.

use std::fmt;

use cukiln_plumbing::parallel;

use crate::case::Case;
use crate::pack::{Batch, Index, Kernel, Pack};
use crate::result::Result;
use crate::support::{Data, Output, THREADS};
use crate::worker::{Reply, Request, Route, Worker};

/// Each has a GPU context, and reserves stack for every thread that the GPU can hold.
const MAX_WORKERS: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Culprit {
    /// Codegen failed, or the IR is wrong before the back end sees it.
    Lowering,
    /// The PTX is wrong even when the assembler only translates it.
    LoweringOrBackEnd,
    /// The same PTX is right with the assembler's optimiser off.
    Assembler,
}

pub struct Failure {
    pub case: Case,
    pub symptom: String,
    pub culprit: Culprit,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let culprit = match self.culprit {
            Culprit::Lowering => "cukiln's lowering",
            Culprit::LoweringOrBackEnd => {
                "not the assembler's optimiser (it fails at -O0 too); `reduce` or `check` tells more"
            }
            Culprit::Assembler => "the assembler (the same PTX is right at -O0)",
        };
        write!(f, "{}: {}\n  at fault: {culprit}", self.case, self.symptom)
    }
}

/// The kernels that did not get as far as PTX.
pub fn unbuilt(index: &Index) -> Vec<Failure> {
    let failure = |(case, error): &(Case, String)| Failure {
        case: case.clone(),
        symptom: format!("does not build: {error}"),
        culprit: Culprit::Lowering,
    };
    index.unbuilt.iter().map(failure).collect()
}

pub fn failures(pack: &Pack, index: &Index, route: &Route) -> Result<Vec<Failure>> {
    let of_batch = |worker: &mut Worker, batch: &Batch| {
        let mut ask = |route: &Route, kernel: &Kernel, in_full| {
            let (route, batch, entry) = (route.clone(), batch.name.clone(), kernel.entry.clone());
            worker.ask(pack, &Request { route, batch, entry, in_full })
        };
        let mut wrong = Vec::new();
        for kernel in &batch.kernels {
            match ask(route, kernel, false)? {
                reply if is_right(kernel, &reply) => {}
                // A second run may be right, as after a race. The digests of the first still count.
                Ok((digests, _)) => {
                    let outputs = ask(route, kernel, true)?.map(|(_, outputs)| outputs);
                    wrong.push((kernel, outputs.map(|outputs| (digests, outputs))));
                }
                failed => wrong.push((kernel, failed)),
            }
        }
        let explain = |(kernel, reply): (&Kernel, Reply)| {
            let (culprit, right) = match route {
                Route::Simulator(_) => (Culprit::Lowering, None),
                Route::Gpu { assembler, arch, .. } => {
                    let (assembler, arch) = (assembler.clone(), arch.to_real());
                    let plain =
                        ask(&Route::Gpu { assembler, arch, optimise: false }, kernel, true)?;
                    if is_right(kernel, &plain) {
                        (Culprit::Assembler, plain.ok())
                    } else {
                        (Culprit::LoweringOrBackEnd, None)
                    }
                }
            };
            let symptom = symptom(kernel, reply, right.map(|(_, outputs)| outputs));
            Ok(Failure { case: kernel.case.clone(), symptom, culprit })
        };
        wrong.into_iter().map(explain).collect::<Result<Vec<_>>>()
    };
    Ok(parallel::try_map_with_state(&index.batches, MAX_WORKERS, of_batch)?
        .into_iter()
        .flatten()
        .collect())
}

fn is_right(kernel: &Kernel, reply: &Reply) -> bool {
    reply.as_ref().is_ok_and(|(digests, _)| *digests == kernel.expected)
}

/// A pack holds only digests, so the right values are known only from another run that has them.
fn symptom(kernel: &Kernel, reply: Reply, right: Option<Vec<Output>>) -> String {
    let (digests, outputs) = match reply {
        Ok(results) => results,
        Err(error) => return error,
    };
    let slot = digests.iter().zip(kernel.expected).take_while(|(a, b)| **a == *b).count();
    let example = right.and_then(|right| {
        let differs = |thread: &usize| right[*thread][slot] != outputs[*thread][slot];
        let (thread, count) = ((0..THREADS).find(differs)?, (0..THREADS).filter(differs).count());
        let (found, wanted, input) =
            (outputs[thread][slot], right[thread][slot], Data::default().inputs[thread]);
        Some(format!(
            " in {count} threads\n  thread {thread} has {found:#x}, not {wanted:#x}, for {input:x?}"
        ))
    });
    format!("output[{slot}] is wrong{}", example.unwrap_or_default())
}
