//! The crate's error.

use std::path::PathBuf;

use cukiln_formats::arch::Arch;
use cukiln_io::files::FileError;

use crate::finding::{Finding, Findings};

/// Why codegen failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An input could not be read.
    #[error(transparent)]
    File(#[from] FileError),
    /// The library is not an LLVM that cukiln can use.
    #[error("cannot load {0} as the libLLVM of Rust 1.95 or later")]
    LoadLlvm(PathBuf, #[source] libloading::Error),
    /// The library is an LLVM that cukiln would misread.
    #[error(
        "cukiln cannot use LLVM {major} ({path}): {reason}; it supports LLVM 21, 22 and 23, so use \
         a Rust that has one of those, or a newer cukiln"
    )]
    UnsupportedLlvm {
        /// The library.
        path: PathBuf,
        /// Its major version.
        major: u32,
        /// The first thing in which it differs.
        reason: String,
    },
    /// LLVM failed at a step.
    #[error("LLVM could not {step}: {message}")]
    Llvm {
        /// What it was asked to do.
        step: String,
        /// What it said.
        message: String,
    },
    /// Codegen itself is at fault. The message names the kernels, and says how to report it.
    #[error("{0}")]
    Crash(String),
    /// The arch is one that this version of cukiln does not know.
    #[error("cannot generate code for {arch}; the known archs are {known}")]
    UnknownArch {
        /// The arch.
        arch: Arch,
        /// Those that it does know, as a sentence lists them.
        known: String,
    },
    /// This rustc's LLVM is older than the arch.
    #[error(
        "{arch} needs LLVM {needed}, but this rustc has LLVM {found}; leave the arch out, or use rustup's Rust"
    )]
    OldLlvm {
        /// The arch.
        arch: Arch,
        /// The first major version that has it.
        needed: u32,
        /// This one.
        found: u32,
    },
    /// An input is not what the device pass or `extract` writes.
    #[error("{0}")]
    BadInput(String),
    /// Kernels do things that the GPU cannot.
    #[error("{0}")]
    Refused(Findings),
}

impl Error {
    /// Fails if there is any finding.
    pub(crate) fn refuse_if_any(findings: Vec<Finding>) -> Result<(), Self> {
        if findings.is_empty() { Ok(()) } else { Err(Self::Refused(Findings(findings))) }
    }

    /// For a file that LLVM cannot read, which is no fault of codegen's.
    pub(crate) fn blame_input(self) -> Self {
        Self::BadInput(self.to_string())
    }
}
