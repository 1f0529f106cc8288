//! Records beside a PTX module what the finalizer must obey, and which kernels it must find.

use std::path::Path;

use cukiln_formats::arch::Arch;
use cukiln_formats::ptx;
use cukiln_formats::stage::Lowered;
use cukiln_io::files::FileError;
use cukiln_io::sidecars;

/// Sidecars that cannot be written.
#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    /// A file cannot be written.
    #[error(transparent)]
    File(#[from] FileError),
    /// The PTX cannot be assembled for the arch that was asked for.
    #[error("PTX for {lowered} cannot be finalized for {output}")]
    Arch {
        /// The PTX's arch.
        lowered: Arch,
        /// The arch that was asked for.
        output: Arch,
    },
}

/// Writes the sidecars of PTX that codegen made, for finalizing it to `arch`.
pub fn write_for(module: &Path, lowered: &Lowered, arch: Arch) -> Result<(), WriteError> {
    if !ptx::can_target(lowered.arch, arch) {
        return Err(WriteError::Arch { lowered: lowered.arch, output: arch });
    }
    let kernels = lowered.kernels.iter().map(|kernel| kernel.entry.as_str());
    Ok(sidecars::write(module, arch, lowered.options(), kernels)?)
}
