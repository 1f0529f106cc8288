//! One input of a link: its bytes, its kind and its sidecars.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::files::{self, FileError};
use crate::inventory::{Inventory, InventoryError};
use crate::manifest::ImageKind;
use crate::ptx;
use crate::sidecar::{SidecarError, Sidecars};

/// A file that cannot be linked.
#[derive(Debug, thiserror::Error)]
pub enum ModuleError {
    /// The system refused.
    #[error(transparent)]
    File(#[from] FileError),
    /// Its sidecars are unsound.
    #[error(transparent)]
    Sidecar(#[from] SidecarError),
    /// Its extension names no kind of device code.
    #[error("{0} is not device code: expected a .ptx, .ll, .ltoir, .cubin or .cu file")]
    Extension(PathBuf),
    /// It has no bytes.
    #[error("{0} is empty")]
    Empty(PathBuf),
}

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
    /// Reads a file and its sidecars. The extension says what it is.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ModuleError> {
        use ImageKind::{Cubin, LtoIr, NvvmIr, Ptx};
        let path = path.as_ref().to_owned();
        let mut known =
            [Cubin, Ptx, NvvmIr, LtoIr].map(Language::Compiled).into_iter().chain([Language::Cuda]);
        let extension = path.extension().unwrap_or_default();
        let Some(language) = known.find(|language| language.extension() == extension) else {
            return Err(ModuleError::Extension(path));
        };
        let bytes = files::read(&path)?;
        let bytes = match language {
            Language::Compiled(Cubin | LtoIr) => bytes,
            Language::Compiled(Ptx) => ptx::trim(&bytes).to_vec(),
            Language::Compiled(NvvmIr) | Language::Cuda => files::strip_bom(&bytes).to_vec(),
        };
        if bytes.is_empty() {
            return Err(ModuleError::Empty(path));
        }
        Ok(Self { sidecars: Sidecars::read(&path)?, path, language, bytes })
    }

    /// The kernels that a link of this module must define: those of its `.kernels` sidecar, else
    /// those that PTX or a cubin shows. IR with no sidecar promises none.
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
