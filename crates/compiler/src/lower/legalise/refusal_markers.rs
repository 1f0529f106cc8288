//! Marks each place that a GPU cannot run, and notes the ways to it.
//! `lower::refusal` says why.

use std::collections::{HashMap, HashSet};

use cukiln_catalog::{self as catalog, PROBE_CONSTANT};
use cukiln_formats::arch::Arch;

use super::x86_assembly::is_x86_assembly;
use crate::analysis::references::{held_by, used_by};
use crate::error::Error;
use crate::host_service::{HostService, host_service};
use crate::llvm::{Builder, Global, Instruction, Module, Opcode};
use crate::lower::code::Code;
use crate::lower::foreign::{Request, requests};
use crate::lower::refusal::Cause;
use crate::lower::runtime;
use crate::lower::suspects::{Suspect, marker_name};
use crate::symbol::{
    self, ALLOW_HEAP, EXTERN_CALL, INLINE_PTX, KERNEL_NAME, MALLOC, MISPLACED_MEMORY, UNROLL,
    path_of,
};

/// An instruction that a GPU cannot run.
struct Place<'m> {
    instruction: Instruction<'m>,
    cause: Cause,
    /// The symbol that it refers to, if a message should name that.
    target: Option<String>,
}

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let (module, job) = (&code.module, &code.job);
    let mut places = places(module, job.held_to())?;
    // The build for the requested arch finds every other cause.
    places.retain(|it| job.claim.is_none() || matches!(it.cause, Cause::MissingFeature { .. }));
    let callers = module.calls_of(ALLOW_HEAP).into_iter().map(|call| call.function().name());
    let bodies: HashSet<_> = callers.collect();
    let entries = job.kernels.iter().map(|kernel| kernel.entry.clone());
    code.suspects.with_heap = entries.filter(|it| bodies.contains(&symbol::body_of(it))).collect();
    if places.is_empty() {
        return Ok(());
    }
    for (number, Place { instruction, cause, target }) in places.into_iter().enumerate() {
        mark(instruction, number);
        code.suspects.all.push(Suspect { cause, target });
    }
    code.suspects.record(module);
    Ok(())
}

/// Whether the device has no definition of it. A mutable static that may be a cache has a value.
fn is_absent(global: Global<'_>) -> bool {
    global.is_declaration() || global.as_variable().is_some_and(|it| it.is_host_static())
}

fn places<'m>(module: &'m Module<'m>, arch: Arch) -> Result<Vec<Place<'m>>, Error> {
    let declared = module.globals().into_iter().filter(|global| is_absent(*global));
    let causes: HashMap<_, _> =
        declared.filter_map(|global| Some((global, cause_of(global, arch)?))).collect();
    let mut places = Vec::new();
    for instruction in module.instructions() {
        if is_x86_assembly(instruction) {
            places.push(Place { instruction, cause: Cause::Assembly, target: None });
        }
        let used = if causes.is_empty() { Vec::new() } else { declarations_used_by(instruction) };
        for (global, cause) in used.into_iter().filter_map(|it| Some((it, causes.get(&it)?))) {
            let is_named = !matches!(cause, Cause::MisplacedMemory | Cause::Heap);
            let target = is_named.then(|| global.name());
            places.push(Place { instruction, cause: cause.clone(), target });
        }
    }
    for (call, request) in requests(module)? {
        if let Request::Ptx { floor, .. } = request
            && !floor.is_met_by(arch)
        {
            let cause = Cause::MissingFeature { what: "inline PTX".to_owned(), floor };
            places.push(Place { instruction: call.instruction(), cause, target: None });
        }
    }
    Ok(places)
}

/// What is wrong with referring to a function or variable that is absent.
fn cause_of(global: Global<'_>, arch: Arch) -> Option<Cause> {
    let name = global.name();
    let path = path_of(&name);
    if let Some(variable) = global.as_variable() {
        return Some(match path {
            _ if variable.is_thread_local() => Cause::Service(HostService::ThreadLocal),
            PROBE_CONSTANT => return None,
            MISPLACED_MEMORY => Cause::MisplacedMemory,
            _ if path.contains("::") => Cause::MutableStatic(path.to_owned()),
            _ => Cause::Undefined(path.to_owned()),
        });
    }
    if path == MALLOC {
        return Some(Cause::Heap);
    }
    if let Some(intrinsic) = catalog::find(path) {
        let (what, floor) = (format!("`{}`", intrinsic.name()), intrinsic.floor.clone());
        return (!floor.is_met_by(arch)).then_some(Cause::MissingFeature { what, floor });
    }
    match path {
        _ if path.starts_with("llvm.x86.") => Some(Cause::X86Intrinsic(path.to_owned())),
        INLINE_PTX | EXTERN_CALL | UNROLL | KERNEL_NAME => None,
        _ if path.starts_with("llvm.") || runtime::provides(path) => None,
        _ => Some(
            host_service(path).map_or_else(|| Cause::Undefined(path.to_owned()), Cause::Service),
        ),
    }
}

/// What is absent and an instruction refers to, itself or through constant tables.
fn declarations_used_by(instruction: Instruction<'_>) -> Vec<Global<'_>> {
    let (mut pending, mut seen, mut declarations) =
        (used_by(instruction), HashSet::new(), Vec::new());
    while let Some(global) = pending.pop() {
        if is_absent(global) {
            declarations.push(global);
        } else if let Some(variable) = global.as_variable().filter(|it| seen.insert(*it)) {
            pending.extend(held_by(variable));
        }
    }
    declarations
}

/// Inserts a call of a new marker.
fn mark(instruction: Instruction<'_>, number: usize) {
    let module = instruction.module();
    let marker = module.declare(&marker_name(number), module.context().procedure_type(&[]));
    // Nothing may come before a phi.
    let place =
        if instruction.is(Opcode::Phi) { instruction.block().terminator() } else { instruction };
    Builder::before(place).call(marker, &[]);
}
