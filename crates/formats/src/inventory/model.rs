//! What a reader finds in an image.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Serialize;

use crate::arch::Arch;

/// What a cubin or a PTX module holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inventory {
    /// The arch that it names. A cubin does not show an `f` suffix.
    pub arch: Arch,
    /// Whether it is a cubin that has yet to be linked.
    pub relocatable: bool,
    /// Its kernels, by symbol.
    pub entries: BTreeMap<String, Entry>,
}

/// One kernel of an image.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Entry {
    /// The size of each parameter in bytes.
    pub parameters: Vec<u32>,
    /// Whether other modules may define it too, as with a C++ template.
    pub weak: bool,
    /// Where its own code lies in the image.
    pub code: Range<usize>,
    /// Its use of registers and memory. PTX has none until it is assembled.
    pub resources: Option<Resources>,
}

/// What the assembler gave a kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Resources {
    /// Registers for each thread.
    pub registers: u32,
    /// Static shared memory for each block. From sm_90 on it includes the 1 KiB that CUDA reserves.
    pub shared_bytes: u64,
    /// Local memory for each thread: spills, and arrays that are indexed at run time.
    pub stack_bytes: u32,
    /// How many instructions spill or refill a register.
    pub spills: u32,
}
