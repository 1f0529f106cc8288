//! Builds and preloads `library.rs`, which gives macros' hash tables one order in both passes.

use std::ffi::OsString;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::process::Command;

use cukiln_formats::digest::blake3_hex;
use cukiln_io::files::{self, FileError};

use crate::Result;

const SOURCE: &str = include_str!("library.rs");

/// The library that fixes the keys of macros' hash tables.
pub struct HashSeed {
    path: PathBuf,
    /// Held open where `path` names its descriptor.
    _file: Option<File>,
}

impl HashSeed {
    /// Builds it under `target` with `rustc`, unless another crate's wrapper has.
    pub fn build(target: &Path, mut rustc: Command) -> Result<Self> {
        let file_name = format!("libcukiln_hash_seed_{:.16}.so", blake3_hex(SOURCE.as_bytes()));
        let dir = target.join("preload");
        let library = dir.join(file_name);
        if library.is_file() {
            return Self::open(library);
        }
        let scratch = dir.join(std::process::id().to_string());
        let (source, built) = (scratch.join("hash_seed.rs"), scratch.join("libhash_seed.so"));
        files::create_dir(&scratch)?;
        files::write_atomic(&source, SOURCE.as_bytes())?;
        rustc.args(["--edition=2024", "--crate-type=cdylib", "-Cstrip=symbols", "-o"]);
        let output = rustc.arg(&built).arg(source).output()?;
        if !output.status.success() {
            let log = String::from_utf8_lossy(&output.stderr);
            return Err(format!("cannot build {}:\n{log}", library.display()).into());
        }
        std::fs::rename(built, &library)
            .map_err(|error| FileError::Write(library.clone(), error))?;
        files::remove_dir(&scratch)?;
        Self::open(library)
    }

    /// `LD_PRELOAD` cannot hold a space or a colon, and a linker's wrapper may replace the search
    /// path. So such a library goes by this process's descriptor of it.
    fn open(library: PathBuf) -> Result<Self> {
        if !library.to_string_lossy().contains([' ', ':', '$']) {
            return Ok(Self { path: library, _file: None });
        }
        let file = File::open(&library).map_err(|error| FileError::Read(library, error))?;
        let path = std::fs::canonicalize("/proc/self/fd")?.join(file.as_raw_fd().to_string());
        Ok(Self { path, _file: Some(file) })
    }

    /// `rustc` must end before this is dropped.
    pub fn preload(&self, rustc: &mut Command) {
        let earlier = std::env::var_os("LD_PRELOAD").filter(|value| !value.is_empty());
        let earlier = earlier.into_iter().flat_map(|value| [value, ":".into()]);
        // sccache's key takes in Cargo's variables but not that one, and what it keeps of a plain
        // build has macros expanded in another order.
        rustc.env("CARGO_CUKILN_HASH_SEED", blake3_hex(SOURCE.as_bytes()));
        rustc.env("LD_PRELOAD", OsString::from_iter(earlier.chain([self.path.clone().into()])));
    }
}
