//! One input of a link: its bytes, its kind and its sidecars.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::inventory::{Inventory, InventoryError};
use crate::manifest::ImageKind;
use crate::sidecar::Sidecars;

/// What a module is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// CUDA C++.
    Cuda,
    /// Something that a bundle can hold.
    Compiled(ImageKind),
}

impl Language {
    /// The extension of a file that holds it.
    pub const fn extension(self) -> &'static str {
        match self {
            Self::Cuda => "cu",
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
    /// without one, those that the PTX or cubin itself defines. For IR with no sidecar, none is
    /// required.
    pub fn expected_kernels(&self) -> Result<BTreeSet<String>, InventoryError> {
        match (&self.sidecars.kernels, self.language) {
            (Some(kernels), _) => Ok(kernels.clone()),
            (None, Language::Compiled(kind @ (ImageKind::Ptx | ImageKind::Cubin))) => {
                Ok(Inventory::read(kind, &self.bytes)?.entries.into_keys().collect())
            }
            (None, _) => Ok(BTreeSet::new()),
        }
    }
}
