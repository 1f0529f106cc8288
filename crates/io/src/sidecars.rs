//! Reads and writes the `.target`, `.options` and `.kernels` files beside a module.

use std::path::{Path, PathBuf};

use cukiln_formats::arch::Arch;
use cukiln_formats::limits;
use cukiln_formats::sidecar::{self, Options, ParseError, Sidecars};

use crate::files::{self, FileError};

const REBUILD: &str = "rebuild the module with the compiler that wrote it";

/// Sidecars that cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum SidecarError {
    /// A file cannot be read.
    #[error(transparent)]
    File(#[from] FileError),
    /// The `.target` has a compiler's marker, which requires this file, and it is missing.
    #[error("{0} is missing, and the .target beside it says that there is one; {REBUILD}")]
    Missing(PathBuf),
    /// The set is whole but for this `.kernels`, as an older cuda-oxide writes it.
    #[error(
        "{0} is missing, and the .target beside it says that there is one\n\
         help: cuda-oxide wrote no .kernels as late as August 2026; upgrade it, then rebuild the module"
    )]
    NoKernels(PathBuf),
    /// This file does not follow its format.
    #[error("{0} is malformed: {1}; correct it, or {REBUILD}")]
    Malformed(PathBuf, #[source] ParseError),
}

/// Reads the sidecars of the module at `module`, which itself is not read.
pub fn read(module: &Path) -> Result<Sidecars, SidecarError> {
    let target = read_one(module, "target", false, sidecar::parse_target)?;
    let required = target.is_some_and(|(_, marked)| marked);
    Ok(Sidecars {
        arch: target.map(|(arch, _)| arch),
        options: read_one(module, "options", required, sidecar::parse_options)?,
        kernels: read_one(module, "kernels", required, sidecar::parse_kernels)?,
    })
}

/// Replaces a module's sidecars. `.target` is removed first and written last, so that it is there
/// only beside a complete set.
pub fn write<'a>(
    module: &Path,
    arch: Arch,
    options: Options,
    kernels: impl IntoIterator<Item = &'a str>,
) -> Result<(), FileError> {
    for extension in ["target", "options", "kernels"] {
        files::remove(module.with_extension(extension))?;
    }
    for (extension, text) in [
        ("options", options.sidecar_text().to_owned()),
        ("kernels", sidecar::kernels_text(kernels)),
        ("target", sidecar::target_text(arch)),
    ] {
        files::write_atomic(module.with_extension(extension), text.as_bytes())?;
    }
    Ok(())
}

fn read_one<T>(
    module: &Path,
    extension: &str,
    required: bool,
    parse: fn(&[u8]) -> Result<T, ParseError>,
) -> Result<Option<T>, SidecarError> {
    let path = module.with_extension(extension);
    match files::if_present(files::read_within(&path, limits::SIDECAR))? {
        Some(bytes) => parse(&bytes).map(Some).map_err(|why| SidecarError::Malformed(path, why)),
        None if required && extension == "kernels" => Err(SidecarError::NoKernels(path)),
        None if required => Err(SidecarError::Missing(path)),
        None => Ok(None),
    }
}
