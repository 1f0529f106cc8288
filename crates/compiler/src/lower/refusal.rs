//! Finds what a GPU cannot do, with the call path to it.
//!
//! Paths exist only before inlining, but only afterwards is it known what really runs: a panic's
//! message is never formatted, and an arch test folds away. So each suspect place gets a call of an
//! undefined marker first, and the markers that survive optimisation are the findings.

use std::collections::{HashMap, HashSet};

use cukiln_catalog::{self as catalog, LIBRARY_PATH};
use cukiln_formats::arch::{Arch, ComputeCapability};
use cukiln_formats::stage::Kernel;

use super::foreign::Request;
use super::{intrinsics, maths, panic};
use crate::Finding;
use crate::extract::boundary::{HostService, host_service};
use crate::graph::{Graph, collect_globals};
use crate::llvm::{Kind, Module, Opcode, Value};
use crate::symbol::{
    self, BODY_PREFIX, EXTERN_CALL, INLINE_PTX, MISPLACED_MEMORY, UNROLL, path_of,
};

const MARKER_PREFIX: &str = "cukiln.refused.";

/// The capability that kernels are held to, and why.
#[derive(Clone, Copy)]
pub(super) enum Floor {
    Requested(Arch),
    /// Only the arch is checked: the build for the requested one finds the rest.
    Claimed(ComputeCapability),
}

impl Floor {
    pub(super) fn cc(self) -> ComputeCapability {
        match self {
            Self::Requested(arch) => arch.cc,
            Self::Claimed(cc) => cc,
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Cause {
    Service(HostService),
    X86Intrinsic(String),
    Assembly,
    Undefined(String),
    MutableStatic(String),
    MisplacedMemory,
    NewerArch { what: String, min_cc: u32 },
}

impl Cause {
    /// The problem and the help.
    fn describe(&self, kernel: &Kernel, floor: Floor) -> (String, String) {
        let (problem, help) = match self {
            Self::Service(HostService::Heap) => (
                "allocates on the heap, which a GPU lacks".to_owned(),
                "use an array, or a buffer that the host passes in",
            ),
            Self::Service(HostService::Io) => (
                "does I/O or calls the operating system, which a GPU cannot".to_owned(),
                "do this on the host; to print, use gpu_printf!",
            ),
            Self::Service(HostService::ThreadLocal) => {
                ("uses a thread-local, which a GPU lacks".to_owned(), "use a local variable")
            }
            Self::X86Intrinsic(name) => (
                format!("uses the x86 intrinsic `{name}`"),
                "use portable code, or put this under `if !arch::is_gpu()`",
            ),
            Self::Assembly => (
                "uses x86 assembly".to_owned(),
                "use ptx_asm!, or put this under `if !arch::is_gpu()`",
            ),
            Self::Undefined(name) if name.contains("::") => (
                format!("uses `{name}`, whose bitcode codegen was not given"),
                "the device pass must cover every crate that this one depends on",
            ),
            Self::Undefined(name) => (
                format!("uses the undefined extern `{name}`"),
                "write it in Rust; or, if it is CUDA C++, PTX or NVVM IR, mark its extern block #[device]",
            ),
            Self::MutableStatic(name) => (
                format!("uses the mutable host static `{name}`"),
                "make it a #[device] DeviceGlobal, or pass it as an argument",
            ),
            Self::MisplacedMemory => (
                "uses GPU memory that is not declared as such".to_owned(),
                "a SharedArray must be the whole of a `static mut`, and a ConstantMemory or DeviceGlobal the whole of a static marked #[constant] or #[device]",
            ),
            Self::NewerArch { what, min_cc } => {
                let lowest = ComputeCapability::from_number(*min_cc);
                let held_to = match floor {
                    Floor::Requested(arch) if kernel.needs_cc != Some(arch.cc) => {
                        format!("the build asks for {}", arch.to_real())
                    }
                    _ => format!("it claims needs_cc {}", floor.cc()),
                };
                let (major, minor) = (lowest.major(), lowest.minor());
                return (
                    format!(
                        "reaches {what}, which needs {} or later, but {held_to}",
                        Arch::real(lowest)
                    ),
                    format!(
                        "declare #[needs_cc({lowest})] to leave it out of older archs, or use it only under `if arch::at_least({major}, {minor})`"
                    ),
                );
            }
        };
        (problem, help.to_owned())
    }
}

/// What is wrong with referring to a function or variable that is only declared.
fn cause_of(global: Value, cc: ComputeCapability) -> Option<Cause> {
    let name = global.name();
    let path = path_of(&name);
    if global.kind() == Kind::VARIABLE {
        return Some(match path {
            _ if global.is_thread_local() => Cause::Service(HostService::ThreadLocal),
            MISPLACED_MEMORY => Cause::MisplacedMemory,
            _ if path.contains("::") => Cause::MutableStatic(path.to_owned()),
            _ => Cause::Undefined(path.to_owned()),
        });
    }
    if let Some(intrinsic) = catalog::find(path) {
        let (what, min_cc) = (format!("`{}`", intrinsic.name()), intrinsic.min_cc);
        return (min_cc > cc.number()).then_some(Cause::NewerArch { what, min_cc });
    }
    match path {
        _ if path.starts_with("llvm.x86.") => Some(Cause::X86Intrinsic(path.to_owned())),
        INLINE_PTX | EXTERN_CALL | UNROLL | panic::KERNEL_NAME => None,
        _ if path.starts_with("llvm.") || maths::provides(path) => None,
        _ => Some(
            host_service(path).map_or_else(|| Cause::Undefined(path.to_owned()), Cause::Service),
        ),
    }
}

/// The declarations that an instruction refers to, itself or through constant tables.
fn declarations_used_by(instruction: Value) -> Vec<Value> {
    let (mut pending, mut seen, mut declarations) = (Vec::new(), HashSet::new(), Vec::new());
    instruction.operands().for_each(|operand| collect_globals(operand, &mut pending));
    while let Some(global) = pending.pop() {
        if global.is_declaration() {
            declarations.push(global);
        } else if global.kind() == Kind::VARIABLE && seen.insert(global) {
            global.initializer().inspect(|value| collect_globals(*value, &mut pending));
        }
    }
    declarations
}

/// For each kernel, what each marker would mean if the kernel still reached it.
pub(super) struct Suspects(Vec<Vec<(String, Suspect)>>);

struct Suspect {
    finding: Finding,
    /// The cause, and the user's last function on the way. One finding for each is enough.
    key: (Cause, Option<String>),
}

impl Suspects {
    pub(super) fn mark(
        module: &Module<'_>,
        kernels: &[Kernel],
        requests: &[(Value, Request)],
        floor: Floor,
    ) -> Self {
        let markers = insert_markers(module, requests, floor);
        if markers.is_empty() {
            return Self(Vec::new());
        }
        let graph = Graph::of(module);
        let of_kernel = |kernel: &Kernel| {
            let reach =
                graph.reach(module.function(&kernel.entry).expect("each kernel has an entry"));
            let reached =
                reach.order.iter().filter_map(|marker| Some((*marker, markers.get(marker)?)));
            let suspects = reached.map(|(marker, (cause, target))| {
                let functions = reach
                    .path_to(marker)
                    .into_iter()
                    .skip(1)
                    .filter(|node| node.kind() == Kind::FUNCTION);
                let names = functions.map(|function| path_of(&function.name()).to_owned());
                let mut call_path: Vec<_> = names
                    .filter(|name| {
                        !name.starts_with(BODY_PREFIX) && !name.starts_with(MARKER_PREFIX)
                    })
                    .collect();
                let key =
                    (cause.clone(), call_path.iter().rfind(|name| !is_library(name)).cloned());
                call_path.extend(target.clone());
                let (problem, help) = cause.describe(kernel, floor);
                (
                    marker.name(),
                    Suspect {
                        finding: Finding { kernel: kernel.name.clone(), problem, call_path, help },
                        key,
                    },
                )
            });
            suspects.collect()
        };
        Self(kernels.iter().map(of_kernel).collect())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The findings whose markers each kernel still reaches.
    pub(super) fn confirm(
        self,
        module: &Module<'_>,
        graph: &Graph,
        kernels: &[Kernel],
    ) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (kernel, suspects) in
            kernels.iter().zip(self.0).filter(|(_, suspects)| !suspects.is_empty())
        {
            let reach =
                graph.reach(module.function(&kernel.entry).expect("entries are never removed"));
            let mut reported = HashSet::new();
            for (marker, Suspect { finding, key }) in suspects {
                if module.function(&marker).is_some_and(|marker| reach.contains(marker))
                    && reported.insert(key)
                {
                    findings.push(finding);
                }
            }
        }
        findings
    }
}

fn is_library(path: &str) -> bool {
    ["core::", "alloc::", "std::", LIBRARY_PATH]
        .iter()
        .any(|prefix| symbol::owner(path).starts_with(prefix))
        || !path.starts_with(|first: char| first.is_alphabetic())
            && ["as core::", "as alloc::", "as std::"].iter().any(|part| path.contains(part))
}

/// Returns each marker with its cause and, if it has a name, what the place refers to.
fn insert_markers(
    module: &Module<'_>,
    requests: &[(Value, Request)],
    floor: Floor,
) -> HashMap<Value, (Cause, Option<String>)> {
    let cc = floor.cc();
    let declared = module.globals().into_iter().filter(|global| global.is_declaration());
    let causes: HashMap<_, _> =
        declared.filter_map(|global| Some((global, cause_of(global, cc)?))).collect();
    let mut places: Vec<(Value, Cause, Option<String>)> = Vec::new();
    for instruction in module.instructions() {
        if instruction.callee().is_some_and(|callee| callee.as_assembly().is_some())
            && !intrinsics::is_black_box(module, instruction)
        {
            places.push((instruction, Cause::Assembly, None));
        }
        let used = if causes.is_empty() { Vec::new() } else { declarations_used_by(instruction) };
        for (global, cause) in
            used.into_iter().filter_map(|global| Some((global, causes.get(&global)?)))
        {
            let target =
                Some(path_of(&global.name()).to_owned()).filter(|name| name != MISPLACED_MEMORY);
            places.push((instruction, cause.clone(), target));
        }
    }
    for (call, request) in requests {
        if let Request::Ptx { min_cc, .. } = *request
            && min_cc > cc.number()
        {
            places.push((*call, Cause::NewerArch { what: "inline PTX".to_owned(), min_cc }, None));
        }
    }
    places.retain(|(_, cause, _)| {
        matches!(floor, Floor::Requested(_)) || matches!(cause, Cause::NewerArch { .. })
    });

    let markers = places.into_iter().enumerate().map(|(index, (instruction, cause, target))| {
        let marker = module.declare(&format!("{MARKER_PREFIX}{index}"), module.procedure_type(&[]));
        // Nothing may come before a phi.
        let place = if instruction.opcode() == Opcode::PHI {
            instruction.block().terminator()
        } else {
            instruction
        };
        place.insert_call_before(marker, &[]);
        (marker, (cause, target))
    });
    markers.collect()
}
