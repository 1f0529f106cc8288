//! What a GPU cannot do, and how a finding says so.
//!
//! Call paths exist only before inlining, but only afterwards is it known what really runs: an arch test
//! or a probe of the CPU folds away. So `refusal_markers` puts a call of an
//! undefined marker at each suspect place, and `refusals` reports the markers that survive.

use cukiln_catalog::Floor;
use cukiln_formats::arch::Variant;
use cukiln_formats::claim::Claim;
use cukiln_formats::stage::Kernel;

use super::job::Job;
use crate::host_service::HostService;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Cause {
    /// No fault in a kernel that has `#[heap]`.
    Heap,
    Service(HostService),
    X86Intrinsic(String),
    Assembly,
    Undefined(String),
    MutableStatic(String),
    MisplacedMemory,
    MissingFeature {
        what: String,
        floor: Floor,
    },
}

impl Cause {
    /// The problem and the help.
    pub(super) fn describe(&self, kernel: &Kernel, job: &Job<'_>) -> (String, String) {
        let (problem, help) = match self {
            Self::Heap => (
                "allocates on the heap, and has not asked for one".to_owned(),
                "put #[heap] after its #[kernel]; or use an array, or a buffer that the host passes in, \
                 which is much faster",
            ),
            Self::Service(HostService::Malloc) => (
                "calls the C library's allocator, which a GPU lacks".to_owned(),
                "use Box, Vec or std::alloc, in a kernel that has #[heap]",
            ),
            Self::Service(HostService::Io) => (
                "does I/O or calls the operating system, which a GPU cannot".to_owned(),
                "do this on the host; to print, use println! or eprintln!",
            ),
            Self::Service(HostService::ThreadLocal) => {
                ("uses a thread-local, which a GPU lacks".to_owned(), "use a local variable")
            }
            Self::X86Intrinsic(name) => (
                format!("uses the x86 intrinsic `{name}`"),
                "use portable code, or put this under `if !arch::is_gpu()`; if a dependency chose it, build \
                 without -Ctarget-cpu and -Ctarget-feature",
            ),
            Self::Assembly => (
                "uses x86 assembly".to_owned(),
                "use ptx_asm!, or put this under `if !arch::is_gpu()`; if a dependency chose it, build \
                 without -Ctarget-cpu and -Ctarget-feature",
            ),
            Self::Undefined(name) if name.contains("::") => (
                format!("uses `{name}`, whose bitcode codegen was not given"),
                "its crate is compiled only for the host, as under Bazel a generated crate and its \
                 dependencies are; call it on the host and pass the result in, or move it to a rust_library",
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
            Self::MissingFeature { what, floor } => {
                return describe_missing(what, floor, kernel, job);
            }
        };
        (problem, help.to_owned())
    }
}

fn describe_missing(what: &str, floor: &Floor, kernel: &Kernel, job: &Job<'_>) -> (String, String) {
    let (arch, needed) = (job.held_to(), floor.widest());
    // At the requested arch, a claim is to blame only if a higher one would leave the kernel out.
    let blames_claim = job.claim.is_some() || kernel.needs_cc == Some(Claim::of(arch));
    let held_to = if blames_claim {
        format!("it claims needs_cc {}", Claim::of(arch))
    } else {
        format!("the build asks for {}", arch.to_real())
    };
    let help = match needed {
        Claim { cc, variant: Variant::Portable } => format!(
            "declare #[needs_cc({cc})] to leave it out of older archs, or use it only under `if arch::at_least({}, {})`",
            cc.major(),
            cc.minor()
        ),
        _ => format!(
            "declare #[needs_cc({needed})] to leave it out of other archs, and build for {}",
            needed.arch()
        ),
    };
    (format!("reaches {what}, which needs {floor}, but {held_to}"), help)
}
