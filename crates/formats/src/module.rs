//! One input of a link: its bytes, its kind and its sidecars.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use crate::inventory::{Inventory, InventoryError};
use crate::ir;
use crate::manifest::ImageKind;
use crate::sidecar::Sidecars;

/// What a module is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// CUDA C++.
    Cuda,
    /// nvcc's container of cubins and PTX.
    Fatbin,
    /// Something that a bundle can hold.
    Compiled(ImageKind),
}

impl Language {
    /// The extension of a file that holds it.
    pub const fn extension(self) -> &'static str {
        match self {
            Self::Cuda => "cu",
            Self::Fatbin => "fatbin",
            Self::Compiled(kind) => kind.extension(),
        }
    }
}

/// Device code that is not finalized yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Module {
    /// Its file, or the name of its payload.
    pub path: PathBuf,
    /// What it is written in.
    pub language: Language,
    /// Its content. Text has no byte order mark, and PTX no NUL at its end.
    pub bytes: Vec<u8>,
    /// What its sidecars say.
    pub sidecars: Sidecars,
}

impl Module {
    /// The kernels that a link of this module must define: those in its `.kernels` sidecar, or
    /// without one, those that the PTX, cubin or NVVM IR itself defines. LTO IR shows none.
    pub fn expected_kernels(&self) -> Result<BTreeSet<String>, InventoryError> {
        match &self.sidecars.kernels {
            Some(kernels) => Ok(kernels.clone()),
            None => Ok(self.shown_kernels()?.into_keys().collect()),
        }
    }

    /// The kernels that its own bytes show, and whether other modules may define each too.
    pub fn shown_kernels(&self) -> Result<BTreeMap<String, bool>, InventoryError> {
        Ok(match self.language {
            Language::Compiled(kind @ (ImageKind::Ptx | ImageKind::Cubin)) => {
                let entries = Inventory::read(kind, &self.bytes)?.entries.into_iter();
                entries.map(|(name, entry)| (name, entry.weak)).collect()
            }
            Language::Compiled(ImageKind::NvvmIr) => {
                self.ir()?.kernels.into_iter().map(|(name, kernel)| (name, kernel.weak)).collect()
            }
            _ => BTreeMap::new(),
        })
    }

    /// The bytes to link. NVVM IR with no `.kernels` sidecar gets its kernels added to `@llvm.used`.
    /// With one it is a compiler's output, which is checked and not mended.
    pub fn linkable_bytes(&self) -> Result<Cow<'_, [u8]>, InventoryError> {
        if self.language != Language::Compiled(ImageKind::NvvmIr) {
            return Ok(Cow::Borrowed(&self.bytes));
        }
        let ir = self.ir()?;
        Ok(if self.sidecars.kernels.is_some() { Cow::Borrowed(&self.bytes) } else { ir.rooted() })
    }

    fn ir(&self) -> Result<ir::Outline<'_>, InventoryError> {
        ir::Outline::parse(&self.bytes).map_err(|error| InventoryError::UnreadableEntryInventory {
            output: ImageKind::NvvmIr,
            reason: error.into(),
        })
    }
}
