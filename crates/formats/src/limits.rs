//! The most that each reader takes. `docs/formats.md` lists these, and a test holds it to them.

use std::fmt;

/// The greatest size of one kind of input. As an error, it says that an input is larger.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("it is larger than {}, cukiln's limit for {what}", self.size())]
pub struct Limit {
    /// The kind of input.
    pub what: &'static str,
    /// Its greatest size, a whole number of MiB.
    pub bytes: u64,
}

const fn mib(count: u64, what: &'static str) -> Limit {
    Limit { what, bytes: count << 20 }
}

/// A `.kernels`, `.options` or `.target` file.
pub const SIDECAR: Limit = mib(16, "a sidecar");
/// A `pyproject.toml`, or a readme or a licence that it names.
pub const PROJECT: Limit = mib(16, "a Python project's description");
/// A `.cu` file, or a header that the build declares.
pub const SOURCE: Limit = mib(64, "C++ source");
/// A stage's arguments, from a file or from Bazel, and the digest of a tool.
pub const ARGUMENTS: Limit = mib(64, "a stage's arguments");
/// A manifest, a record or any other JSON, in a file or in a binary.
pub const JSON: Limit = mib(256, "JSON");
/// What has no size to ask for, and so must be read to be measured.
pub const STREAM: Limit = mib(256, "a pipe or device");
/// PTX, IR or a cubin, in a file or out of a fatbin.
pub const MODULE: Limit = mib(512, "a module");
/// A fatbin, and the sum of its images once they are decompressed.
pub const FATBIN: Limit = mib(2 << 10, "a fatbin");
/// An executable, a library, a bundle, bitcode or a tool.
pub const FILE: Limit = mib(16 << 10, "any file");

/// How deep brackets may nest in PTX and IR. libNVVM's parser recurses with no limit of its own.
pub const NESTING: usize = 256;
/// How many functions, variables and directives a PTX module may have.
pub const STATEMENTS: usize = 1 << 20;
/// How many images a fatbin may hold.
pub const FATBIN_IMAGES: usize = 1024;

impl Limit {
    /// Fails if `len` bytes are too many.
    pub fn check(self, len: u64) -> Result<(), Self> {
        if len <= self.bytes { Ok(()) } else { Err(self) }
    }

    /// Such as `16 MiB` or `2 GiB`.
    pub fn size(self) -> impl fmt::Display {
        match self.bytes >> 20 {
            mib if mib % 1024 == 0 => format!("{} GiB", mib / 1024),
            mib => format!("{mib} MiB"),
        }
    }
}
