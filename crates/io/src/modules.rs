//! Reads the inputs of a link.

use std::path::{Path, PathBuf};

use cukiln_formats::manifest::ImageKind;
use cukiln_formats::module::{Language, Module};
use cukiln_formats::text::{strip_bom, with_line_feeds};
use cukiln_formats::{limits, ptx};

use crate::files::{self, FileError};
use crate::sidecars::{self, SidecarError};

/// A file that cannot be linked.
#[derive(Debug, thiserror::Error)]
pub enum ModuleError {
    /// The file cannot be read.
    #[error(transparent)]
    File(#[from] FileError),
    /// A sidecar is missing or malformed.
    #[error(transparent)]
    Sidecar(#[from] SidecarError),
    /// Its extension names no kind of device code.
    #[error("{0} is not device code: expected a .ptx, .ll, .ltoir, .cubin, .fatbin or .cu file")]
    Extension(PathBuf),
    /// It has no bytes.
    #[error("{0} is empty")]
    Empty(PathBuf),
}

/// Reads a file and its sidecars. The extension says what it is.
pub fn read(path: impl AsRef<Path>) -> Result<Module, ModuleError> {
    use ImageKind::{Cubin, LtoIr, NvvmIr, Ptx};
    let path = path.as_ref().to_owned();
    let mut known = [Cubin, Ptx, NvvmIr, LtoIr]
        .map(Language::Compiled)
        .into_iter()
        .chain([Language::Cuda, Language::Fatbin]);
    let extension = path.extension().unwrap_or_default();
    let Some(language) = known.find(|language| language.extension() == extension) else {
        return Err(ModuleError::Extension(path));
    };
    let limit = match language {
        Language::Cuda => limits::SOURCE,
        Language::Fatbin => limits::FATBIN,
        Language::Compiled(_) => limits::MODULE,
    };
    let bytes = files::read_within(&path, limit)?;
    let bytes = match language {
        Language::Compiled(Cubin | LtoIr) | Language::Fatbin => bytes,
        Language::Compiled(Ptx) => with_line_feeds(ptx::trim(&bytes)),
        Language::Compiled(NvvmIr) | Language::Cuda => with_line_feeds(strip_bom(&bytes)),
    };
    if bytes.is_empty() {
        return Err(ModuleError::Empty(path));
    }
    Ok(Module { sidecars: sidecars::read(&path)?, path, language, bytes })
}
