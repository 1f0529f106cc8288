//! This crate's failures.

use std::path::PathBuf;

use cukiln_formats::arch::Arch;
use cukiln_io::files::FileError;
use cukiln_plumbing::report::list;

/// Why a pinned toolkit cannot be had.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The lock has no such release.
    #[error("CUDA {0} is not pinned; choose one of {pinned}", pinned = list(.1))]
    Version(String, Vec<String>),
    /// The release has no such arch.
    #[error("the chosen CUDA toolkit cannot build for {0}; it has {archs}", archs = list(.1))]
    Arch(Arch, Vec<Arch>),
    /// There is nowhere to keep it.
    #[error("there is no folder for downloads; set CUKILN_CACHE or HOME")]
    NoCache,
    /// pip or Python failed.
    #[error(
        "cannot {0}: {1}\nhelp: CUDA is fetched with `python3 -m pip`, which must be installed"
    )]
    Python(String, String),
    /// A download is not the pinned file.
    #[error("{name} does not match the lock: its SHA-256 is {found}, not {expected}")]
    Digest {
        /// The package and version.
        name: String,
        /// The digest in the lock.
        expected: String,
        /// The digest of the download.
        found: String,
    },
    /// rustc did not answer.
    #[error("cannot run {0}: {1}")]
    Rustc(PathBuf, String),
    /// rustc's LLVM is not in this folder.
    #[error("there is no libLLVM in {0}; set CUKILN_LLVM to the one that rustc uses")]
    NoLlvm(PathBuf),
    /// The system refused.
    #[error(transparent)]
    File(#[from] FileError),
}
