//! Reads an image's inventory, and compares it with what the build expects.

use cukiln_plumbing::report::list;

use super::cubin::{self, CubinError};
use super::model::Inventory;
use super::ptx;
use crate::arch::{Arch, Variant};
use crate::ir::TooDeep;
use crate::manifest::ImageKind;
use crate::ptx::{SyntaxError, can_target};
use crate::signature::Carrier;
use crate::stage::Kernel;

/// Why the kernels of an image cannot be listed.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReadError {
    /// The cubin is damaged.
    #[error(transparent)]
    Cubin(#[from] CubinError),
    /// The PTX is damaged.
    #[error(transparent)]
    Ptx(#[from] SyntaxError),
    /// The IR is past a limit.
    #[error(transparent)]
    Ir(#[from] TooDeep),
    /// It is NVVM IR or LTO IR.
    #[error("it is not finalized")]
    NotFinalized,
}

/// An image that fails its check.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum InventoryError {
    /// The link lost kernels.
    #[error(
        "the {output} lacks kernels that it must define\n  missing: {}\n  present: {}\n\
         help: IR that has a .kernels file must list its kernels in `@llvm.used`, or a link drops \
         them; otherwise check the names in that file (C++ mangles a name unless it is `extern \"C\"`)",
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
    /// The image cannot be parsed.
    #[error("cannot list the kernels of the {output}: {reason}")]
    UnreadableEntryInventory {
        /// What was checked.
        output: ImageKind,
        /// What is wrong with it.
        reason: ReadError,
    },
    /// The kernel's parameters do not have the sizes that its launcher passes.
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
    /// The image was built for another arch.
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
            ImageKind::Cubin => cubin::inventory(image).map_err(ReadError::from),
            ImageKind::Ptx => ptx::inventory(image).map_err(ReadError::from),
            ImageKind::NvvmIr | ImageKind::LtoIr => Err(ReadError::NotFinalized),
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

    /// Fails unless this is a cubin for exactly `expected`, or PTX that can be assembled for it.
    pub fn require_arch(&self, expected: Arch) -> Result<(), InventoryError> {
        let found = self.arch;
        if serves(found, expected) { Ok(()) } else { Err(InventoryError::Arch { expected, found }) }
    }
}

/// Whether `found` is that of a cubin for exactly `expected`, or of PTX that can be assembled for it.
pub fn serves(found: Arch, expected: Arch) -> bool {
    let specific = |arch: Arch| arch.variant == Variant::Specific;
    if found.is_virtual {
        can_target(found, expected)
    } else {
        !expected.is_virtual && found.cc == expected.cc && specific(found) == specific(expected)
    }
}
