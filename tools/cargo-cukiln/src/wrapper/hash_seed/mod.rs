//! Builds and preloads `library.rs`, which gives macros' hash tables one order in both passes.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use cukiln_formats::digest::blake3_hex;
use cukiln_formats::files::{self, FileError};

use crate::{Result, stages};

const SOURCE: &str = include_str!("library.rs");

/// The library that fixes the keys of macros' hash tables.
pub struct HashSeed {
    dir: PathBuf,
    file_name: String,
}

impl HashSeed {
    /// Builds it under `target` with `rustc`, unless another crate's wrapper has.
    pub fn build(target: &Path, mut rustc: Command) -> Result<Self> {
        let file_name = format!("libcukiln_hash_seed_{:.16}.so", blake3_hex(SOURCE.as_bytes()));
        let seed = Self { dir: target.join("preload"), file_name };
        let library = seed.dir.join(&seed.file_name);
        if library.is_file() {
            return Ok(seed);
        }
        let scratch = seed.dir.join(std::process::id().to_string());
        let (source, built) = (scratch.join("hash_seed.rs"), scratch.join("libhash_seed.so"));
        files::create_dir(&scratch)?;
        files::write_atomic(&source, SOURCE.as_bytes())?;
        rustc.args(["--edition=2024", "--crate-type=cdylib", "-Cstrip=symbols", "-o"]);
        let output = rustc.arg(&built).arg(source).output()?;
        if !output.status.success() {
            let log = String::from_utf8_lossy(&output.stderr);
            return Err(format!("cannot build {}:\n{log}", library.display()).into());
        }
        std::fs::rename(built, &library).map_err(|error| FileError::Write(library, error))?;
        stages::remove_dir(&scratch)?;
        Ok(seed)
    }

    /// `LD_PRELOAD` cannot hold a path with a space, so the folder goes on the search path.
    pub fn preload(&self, rustc: &mut Command) {
        let entries =
            [("LD_PRELOAD", self.file_name.as_ref()), ("LD_LIBRARY_PATH", self.dir.as_os_str())];
        for (variable, entry) in entries {
            let earlier = std::env::var_os(variable).filter(|value| !value.is_empty());
            let earlier = earlier.into_iter().flat_map(|value| [value, ":".into()]);
            rustc.env(variable, OsString::from_iter(earlier.chain([entry.to_owned()])));
        }
    }
}
