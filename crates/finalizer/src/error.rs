//! Why a link failed.

use std::path::PathBuf;

use cukiln_formats::arch::{Arch, ComputeCapability};
use cukiln_formats::bundle::BundleError;
use cukiln_formats::fatbin::FatbinError;
use cukiln_formats::inventory::InventoryError;
use cukiln_formats::manifest::ImageKind;
use cukiln_formats::ptx::MergeError;
use cukiln_io::files::FileError;
use cukiln_io::modules::ModuleError;
use cukiln_plumbing::report::list;

use crate::Tool;

/// Why a link failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The output fails its check.
    #[error(transparent)]
    Inventory(#[from] InventoryError),
    /// An input fails its check.
    #[error("{0}: {1}")]
    Input(PathBuf, #[source] InventoryError),
    /// A fatbin is damaged, or has no image to use.
    #[error("{0}: {1}")]
    Fatbin(PathBuf, #[source] FatbinError),
    /// An input or its sidecars cannot be read.
    #[error(transparent)]
    Module(#[from] ModuleError),
    /// A header or tool cannot be read.
    #[error(transparent)]
    File(#[from] FileError),
    /// An embedded module is damaged.
    #[error(transparent)]
    Bundle(#[from] BundleError),
    /// The link has no input.
    #[error("there is nothing to link")]
    NoInput,
    /// The image has no kernel, and no sidecar says that it should have none.
    #[error(
        "the link of {inputs} for {1} yields no kernel\n\
         help: C++ marks a kernel `__global__`, and IR with `!nvvm.annotations`; LTO IR must also \
         list it in `@llvm.used`. A .kernels file with only its header says that a module has none",
        inputs = list(.0.iter().map(|path| path.display()))
    )]
    NoKernel(Vec<PathBuf>, Arch),
    /// A module records another arch than the one asked for.
    #[error(
        "{path} was built for {recorded}, not for {requested}; rebuild it, or ask for {recorded}"
    )]
    RecordedArch {
        /// The module.
        path: PathBuf,
        /// The arch in its `.target`.
        recorded: Arch,
        /// The arch that was asked for.
        requested: Arch,
    },
    /// A module is for other GPUs than the one in use.
    #[error("{path} was built for {recorded}, which this GPU cannot run; rebuild it for {}", Arch::real(*gpu))]
    WrongGpu {
        /// The module.
        path: PathBuf,
        /// Its arch.
        recorded: Arch,
        /// The GPU.
        gpu: ComputeCapability,
    },
    /// The toolkit does not know the arch.
    #[error("this CUDA toolkit cannot build for {0}; it has {archs}", archs = list(.1))]
    UnsupportedArch(Arch, Vec<Arch>),
    /// A cubin that is already linked is one of several inputs.
    #[error(
        "{0} is already linked, and nvJitLink would drop its code; \
         give it alone, or build it as relocatable device code (nvcc -rdc=true -cubin)"
    )]
    LinkedCubin(PathBuf),
    /// PTX output was asked of a cubin.
    #[error("{0} is machine code and cannot become PTX; ask for an sm_ arch, not {1}")]
    CubinToPtx(PathBuf, Arch),
    /// Several PTX modules cannot become one.
    #[error("cannot join the inputs into one PTX module: {0}")]
    Merge(#[source] MergeError),
    /// Two inputs define one kernel.
    #[error("the kernel {0} is defined in both {1} and {2}")]
    Duplicate(String, PathBuf, PathBuf),
    /// The assembler left out an instruction, or changed how it runs.
    #[error("{remark}\nhelp: {help}")]
    LostInstruction {
        /// What the assembler said, and of which kernels.
        remark: String,
        /// What to do.
        help: &'static str,
    },
    /// nvJitLink misaligns a kernel's dynamic shared memory, even after padding.
    #[error(
        "nvJitLink does not align the dynamic shared memory of {kernel} to {alignment} bytes\n\
         help: make the size of each static shared variable that it uses a multiple of {alignment}"
    )]
    LostAlignment {
        /// The kernel.
        kernel: String,
        /// What its declaration asks for.
        alignment: u32,
    },
    /// The assembler's verbose log lacks an entry whose stack the loader must size.
    #[error(
        "cannot list the kernels of the {0}: the assembler did not give the stack frame of {1}"
    )]
    NoStackFrame(ImageKind, String),
    /// A tool is not where it was looked for.
    #[error("this needs {tool}, and {reason}")]
    ToolMissing {
        /// The tool.
        tool: Tool,
        /// Where it was looked for, and what to do.
        reason: String,
    },
    /// A tool's file is not the library or program that it should be.
    #[error("cannot load {0} from {1}: {2}")]
    ToolUnusable(Tool, PathBuf, String),
    /// A tool refused its input.
    #[error("{tool} failed with code {code}:\n{log}")]
    ToolFailed {
        /// The tool.
        tool: Tool,
        /// What it returned.
        code: i32,
        /// What it said.
        log: String,
    },
    /// A define does not start with a macro's name, or has several lines.
    #[error("cannot define {0:?}: expected NAME or NAME=VALUE, on one line")]
    Define(String),
    /// Two defines give one macro different values.
    #[error("one macro is defined in two ways: {0} and {1}")]
    Redefined(String, String),
    /// A source file or path holds a NUL, which a C library would take for its end.
    #[error("{0} has a NUL byte; save it as UTF-8")]
    Nul(PathBuf),
}

impl Error {
    /// Whether nvJitLink failed because no input defines a symbol that one of them uses.
    pub fn is_undefined_reference(&self) -> bool {
        self.says("Undefined reference")
    }

    /// Whether the assembler or the linker refused the code, as opposed to a tool, a file or the machine
    /// being amiss. Only a refusal may be cached.
    pub fn is_rejection(&self) -> bool {
        match self {
            // A tool that a signal ended has a negative code.
            Self::ToolFailed { code, .. } => *code > 0 && !self.says("allocation failure"),
            _ => matches!(self, Self::LostInstruction { .. } | Self::LostAlignment { .. }),
        }
    }

    /// Whether a tool failed with these words in its log.
    pub(crate) fn says(&self, words: &str) -> bool {
        matches!(self, Self::ToolFailed { log, .. } if log.contains(words))
    }

    /// Adds a line to what a tool said.
    pub(crate) fn with_note(mut self, note: &str) -> Self {
        if let Self::ToolFailed { log, .. } = &mut self {
            *log = format!("{log}\n{note}");
        }
        self
    }
}
