//! Where the device pass of one crate keeps its files: in `cukiln/`, beside the host pass's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cukiln_cli::expansions::Recipe;
use cukiln_io::files;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::policy::POLICY;
use crate::stages::Shard;

/// One compilation of one crate.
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
    /// Whether it is cukiln, or links it.
    pub reaches_cukiln: bool,
    /// The names of the crates that depend on cukiln, among it and those that it links.
    #[serde(default)]
    pub kernel_crates: BTreeSet<String>,
    /// How to expand it again, where a procedural macro besides cukiln's is within its reach.
    #[serde(default)]
    pub expansion: Option<Recipe>,
    /// How many shards were extracted from it.
    pub shards: usize,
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

    /// rustc puts `lib` before the name of metadata, but not of bitcode.
    pub fn bitcode(&self) -> PathBuf {
        self.dir.join(format!("{}.bc", self.stem.strip_prefix("lib").unwrap_or(&self.stem)))
    }

    /// Holds a kernel crate's shards and anchor.
    pub fn work_dir(&self) -> PathBuf {
        self.file("stages")
    }

    pub fn shards(&self, count: usize) -> Vec<Shard> {
        let file = |index, suffix| self.work_dir().join(format!("{index}{suffix}"));
        (0..count)
            .map(|it| Shard {
                bitcode: file(it, &POLICY.shard_bitcode_suffix),
                kernels: file(it, &POLICY.shard_kernels_suffix),
            })
            .collect()
    }

    pub fn read(&self) -> Result<Record> {
        Ok(files::read_json(self.file("json"))?)
    }

    pub fn write(&self, record: &Record) -> Result {
        Ok(files::write_json(self.file("json"), record)?)
    }
}
