//! The kernels that a finished image defines, and the checks that it has those it must.

use std::collections::BTreeMap;
use std::ops::Range;

use cukiln_plumbing::report::list;
use serde::Serialize;

use crate::arch::{Arch, Variant};
use crate::manifest::ImageKind;
use crate::signature::Carrier;
use crate::stage::Kernel;
use crate::{cubin, ptx};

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
    /// What it takes from a multiprocessor. Only a cubin tells.
    pub resources: Option<Resources>,
}

/// What the assembler gave a kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Resources {
    /// Registers a thread.
    pub registers: u32,
    /// Static shared memory a block. From sm_90 on it includes the 1 KiB that CUDA reserves.
    pub shared_bytes: u64,
    /// Local memory a thread, for spills and for arrays that are indexed at run time.
    pub stack_bytes: u32,
    /// How many instructions spill or refill a register.
    pub spills: u32,
}

/// An image that fails its check.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum InventoryError {
    /// The link lost kernels.
    #[error(
        "the {output} lacks kernels that it must define\n  missing: {}\n  present: {}\n\
         help: a link drops a kernel that `@llvm.used` does not root; otherwise check the names \
         in the .kernels file (C++ mangles a name unless it is `extern \"C\"`)",
        list(missing),
        list(present)
    )]
    MissingKernels {
        /// What was checked.
        output: ImageKind,
        /// The expected kernels that it lacks.
        missing: Vec<String>,
        /// The kernels that it has.
        present: Vec<String>,
    },
    /// Nothing can be said of its kernels.
    #[error("cannot list the kernels of the {output}: {reason}")]
    UnreadableEntryInventory {
        /// What was checked.
        output: ImageKind,
        /// What is wrong with it.
        reason: String,
    },
    /// A launch would pass other bytes than the kernel reads.
    #[error(
        "{kernel} takes parameters of {found:?} bytes in the image, \
         but its launcher passes {expected:?}"
    )]
    Parameters {
        /// The kernel's name.
        kernel: String,
        /// The sizes in its signature.
        expected: Vec<u32>,
        /// The sizes in the image.
        found: Vec<u32>,
    },
    /// It is for other GPUs.
    #[error("the image is for {found}, not for {expected}")]
    Arch {
        /// The arch that was asked for.
        expected: Arch,
        /// The arch in the image.
        found: Arch,
    },
}

impl Inventory {
    /// Lists the kernels of a cubin or of PTX.
    pub fn read(kind: ImageKind, image: &[u8]) -> Result<Self, InventoryError> {
        let inventory = match kind {
            ImageKind::Cubin => cubin::inventory(image),
            ImageKind::Ptx => ptx::inventory(image),
            ImageKind::NvvmIr | ImageKind::LtoIr => Err("it is not finalized".to_owned()),
        };
        inventory
            .map_err(|reason| InventoryError::UnreadableEntryInventory { output: kind, reason })
    }

    /// Fails unless the image defines every kernel in `expected`. It may define more.
    pub fn require(
        &self,
        expected: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<(), InventoryError> {
        let missing = expected.into_iter().filter(|name| !self.entries.contains_key(name.as_ref()));
        let missing: Vec<_> = missing.map(|name| name.as_ref().to_owned()).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let present = self.entries.keys().cloned().collect();
        Err(InventoryError::MissingKernels { output: ImageKind::of(self.arch), missing, present })
    }

    /// Fails unless the image defines `kernel` with the parameters that its launcher passes.
    pub fn require_signature(&self, kernel: &Kernel) -> Result<(), InventoryError> {
        self.require([&kernel.entry])?;
        let expected: Vec<_> = kernel.carriers().map(Carrier::size).collect();
        let found = &self.entries[&kernel.entry].parameters;
        if *found == expected {
            return Ok(());
        }
        Err(InventoryError::Parameters {
            kernel: kernel.name.clone(),
            expected,
            found: found.clone(),
        })
    }

    /// Fails unless this is a cubin for exactly `expected`, or PTX that serves it.
    pub fn require_arch(&self, expected: Arch) -> Result<(), InventoryError> {
        let found = self.arch;
        let specific = |arch: Arch| arch.variant == Variant::Specific;
        let serves = if found.is_virtual {
            ptx::can_target(found, expected)
        } else {
            !expected.is_virtual && found.cc == expected.cc && specific(found) == specific(expected)
        };
        if serves { Ok(()) } else { Err(InventoryError::Arch { expected, found }) }
    }
}
