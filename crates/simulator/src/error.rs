//! The crate's error.

use cukiln_io::files::FileError;

/// Why a module or a launch could not be simulated.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// LLVM refused the rewritten IR.
    #[error(transparent)]
    Compiler(#[from] cukiln_compiler::Error),
    /// The object could not be written.
    #[error(transparent)]
    File(#[from] FileError),
    /// The system refused a folder, a stack or the linker.
    #[error("cannot link or run the simulated code, which needs `cc`: {0}")]
    System(#[from] std::io::Error),
    /// The linker failed.
    #[error("cannot link the simulated code:\n{0}")]
    Link(String),
    /// The library, or a symbol of it, could not be loaded.
    #[error("cannot load the simulated code: {0}")]
    Load(#[from] libloading::Error),
    /// A thread reached something that has no model.
    #[error("the simulator has no model of {0}")]
    Unmodelled(String),
    /// Threads wait for others that wait elsewhere.
    #[error("only some threads reach a barrier or a warp operation")]
    Diverged,
}
