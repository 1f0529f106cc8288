//! Marks each place that a GPU cannot run, and notes each kernel's call path to it.
//! `lower::refusal` says why.

use std::collections::{HashMap, HashSet};

use cukiln_catalog::{self as catalog, LIBRARY_PATH};
use cukiln_formats::arch::Arch;

use super::x86_assembly::is_x86_assembly;
use crate::analysis::references::{Reach, References, collect_globals, held_by};
use crate::error::Error;
use crate::finding::Finding;
use crate::host_service::{HostService, host_service};
use crate::llvm::{Builder, Global, Instruction, Module, Opcode};
use crate::lower::code::Code;
use crate::lower::foreign::{Request, requests};
use crate::lower::refusal::{Cause, Suspect};
use crate::lower::runtime;
use crate::symbol::{
    self, BODY_PREFIX, EXTERN_CALL, INLINE_PTX, KERNEL_NAME, MISPLACED_MEMORY, UNROLL, path_of,
};

const MARKER_PREFIX: &str = "cukiln.refused.";

/// An instruction that a GPU cannot run.
struct Place<'m> {
    instruction: Instruction<'m>,
    cause: Cause,
    /// What it refers to, if that has a name.
    target: Option<String>,
}

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let (module, job) = (&code.module, &code.job);
    let mut places = places(module, job.held_to())?;
    // The build for the requested arch finds every other cause.
    places.retain(|it| job.claim.is_none() || matches!(it.cause, Cause::MissingFeature { .. }));
    if places.is_empty() {
        return Ok(());
    }
    let markers: HashMap<_, _> =
        places.iter().zip(0..).map(|(it, number)| (mark(it, number), it)).collect();
    let references = References::of(module);
    let suspects = code.entries().map(|(kernel, entry)| {
        let reach = references.reach(entry.global());
        let reached = reach.order.iter().filter_map(|marker| Some((*marker, markers.get(marker)?)));
        let suspects = reached.map(|(marker, Place { cause, target, .. })| {
            let mut call_path = call_path(&reach, marker);
            let key = (cause.clone(), call_path.iter().rfind(|name| !is_library(name)).cloned());
            call_path.extend(target.clone());
            let (problem, help) = cause.describe(kernel, job);
            let finding = Finding { call_path, ..Finding::new(&kernel.name, problem, &help) };
            Suspect { marker: marker.name(), finding, key }
        });
        suspects.collect()
    });
    code.suspects = suspects.collect();
    Ok(())
}

fn places<'m>(module: &'m Module<'m>, arch: Arch) -> Result<Vec<Place<'m>>, Error> {
    let declared = module.globals().into_iter().filter(|global| global.is_declaration());
    let causes: HashMap<_, _> =
        declared.filter_map(|global| Some((global, cause_of(global, arch)?))).collect();
    let mut places = Vec::new();
    for instruction in module.instructions() {
        if is_x86_assembly(instruction) {
            places.push(Place { instruction, cause: Cause::Assembly, target: None });
        }
        let used = if causes.is_empty() { Vec::new() } else { declarations_used_by(instruction) };
        for (global, cause) in used.into_iter().filter_map(|it| Some((it, causes.get(&it)?))) {
            let target =
                Some(path_of(&global.name()).to_owned()).filter(|it| it != MISPLACED_MEMORY);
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

/// What is wrong with referring to a function or variable that is only declared.
fn cause_of(global: Global<'_>, arch: Arch) -> Option<Cause> {
    let name = global.name();
    let path = path_of(&name);
    if let Some(variable) = global.as_variable() {
        return Some(match path {
            _ if variable.is_thread_local() => Cause::Service(HostService::ThreadLocal),
            MISPLACED_MEMORY => Cause::MisplacedMemory,
            _ if path.contains("::") => Cause::MutableStatic(path.to_owned()),
            _ => Cause::Undefined(path.to_owned()),
        });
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

/// The declarations that an instruction refers to, itself or through constant tables.
fn declarations_used_by(instruction: Instruction<'_>) -> Vec<Global<'_>> {
    let (mut pending, mut seen, mut declarations) = (Vec::new(), HashSet::new(), Vec::new());
    instruction.operands().for_each(|operand| collect_globals(operand, &mut pending));
    while let Some(global) = pending.pop() {
        if global.is_declaration() {
            declarations.push(global);
        } else if let Some(variable) = global.as_variable().filter(|it| seen.insert(*it)) {
            pending.extend(held_by(variable));
        }
    }
    declarations
}

/// Inserts a call of a new marker, and returns that marker.
fn mark<'m>(&Place { instruction, .. }: &Place<'m>, number: usize) -> Global<'m> {
    let module = instruction.module();
    let marker =
        module.declare(&format!("{MARKER_PREFIX}{number}"), module.context().procedure_type(&[]));
    // Nothing may come before a phi.
    let place =
        if instruction.is(Opcode::Phi) { instruction.block().terminator() } else { instruction };
    Builder::before(place).call(marker, &[]);
    marker.global()
}

/// The Rust functions between a kernel's entry and a marker.
fn call_path<'m>(reach: &Reach<Global<'m>>, marker: Global<'m>) -> Vec<String> {
    let functions = reach.path_to(marker).into_iter().skip(1).filter_map(|node| node.as_function());
    let names = functions.map(|function| path_of(&function.name()).to_owned());
    names
        .filter(|name| !name.starts_with(BODY_PREFIX) && !name.starts_with(MARKER_PREFIX))
        .collect()
}

fn is_library(path: &str) -> bool {
    ["core::", "alloc::", "std::", LIBRARY_PATH]
        .iter()
        .any(|prefix| symbol::owner(path).starts_with(prefix))
        || !path.starts_with(|first: char| first.is_alphabetic())
            && ["as core::", "as alloc::", "as std::"].iter().any(|part| path.contains(part))
}
