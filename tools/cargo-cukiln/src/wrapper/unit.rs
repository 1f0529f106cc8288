//! Where the device pass of one crate keeps its files: in `cukiln/`, beside the host pass's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use cukiln_io::files;
use serde::{Deserialize, Serialize};

use super::stored_pass::StoredPass;
use crate::Result;
use crate::sources::Sources;

/// A dependency that Cargo finds fresh, and whose record cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Unusable {
    /// It was compiled without this wrapper.
    #[error("{0} was not built by `cargo cukiln`; run `cargo cukiln clean` and build again")]
    NoDevicePass(String),
    #[error("{0} is damaged or missing; run `cargo cukiln clean` and build again")]
    Damaged(PathBuf),
}

/// One compilation of one crate.
#[derive(PartialEq)]
pub struct Unit {
    pub dir: PathBuf,
    /// Such as `libserde-0123abcd`, the stem of the host pass's rlib.
    pub stem: String,
}

/// What a crate's dependents need to know of it.
#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    pub version: u32,
    /// The stems of all the crates that it links, however indirectly.
    pub dependencies: BTreeSet<String>,
    /// Its package's version, unless that is a member of the workspace.
    #[serde(default)]
    pub package_version: Option<String>,
    /// Whether it is cukiln, or links it.
    pub reaches_cukiln: bool,
    /// The names of the crates that depend on cukiln, among it and those that it links.
    #[serde(default)]
    pub kernel_crates: BTreeSet<String>,
    /// Whether a procedural macro besides cukiln's is within its reach.
    #[serde(default)]
    pub reaches_macros: bool,
    /// The `device-deps` of its package and of all that it links.
    #[serde(default)]
    pub device_deps: Sources,
    /// The `bundles` of those packages by id, each with its archive unless a library holds it already.
    #[serde(default)]
    pub bundles: BTreeMap<String, Option<PathBuf>>,
    /// The crate's name.
    #[serde(default)]
    pub name: String,
    /// The length of the longest chain of its dependencies.
    #[serde(default)]
    pub depth: usize,
    #[serde(default)]
    pub pass: StoredPass,
}

impl Unit {
    /// The unit called `stem` whose host pass writes to `host_dir`.
    pub fn new(host_dir: &Path, stem: &str) -> Self {
        Self { dir: host_dir.join("cukiln"), stem: stem.to_owned() }
    }

    /// The unit that made a library or its metadata. A procedural macro has none.
    pub fn of_output(file: &Path) -> Option<Self> {
        let unit = Self::new(file.parent()?, file.file_stem()?.to_str()?);
        unit.file("json").is_file().then_some(unit)
    }

    pub fn file(&self, extension: &str) -> PathBuf {
        self.dir.join(format!("{}.{extension}", self.stem))
    }

    pub fn rlib(&self) -> PathBuf {
        self.dir.with_file_name(format!("{}.rlib", self.stem))
    }

    /// rustc puts `lib` before the names of libraries and metadata, but not of other files.
    pub fn bare_stem(&self) -> &str {
        self.stem.strip_prefix("lib").unwrap_or(&self.stem)
    }

    /// What the host pass read.
    pub fn dep_info(&self) -> PathBuf {
        self.dir.with_file_name(format!("{}.d", self.bare_stem()))
    }

    /// Holds a folder for each device pass that it has had.
    pub fn passes_dir(&self) -> PathBuf {
        self.file("passes")
    }

    /// Holds a kernel crate's shards and anchor.
    pub fn work_dir(&self) -> PathBuf {
        self.file("stages")
    }

    pub fn read(&self) -> std::result::Result<Record, Unusable> {
        let path = self.file("json");
        files::read_json(&path).map_err(|_| Unusable::Damaged(path))
    }

    pub fn write(&self, record: &Record) -> Result {
        Ok(files::write_json(self.file("json"), record)?)
    }
}
