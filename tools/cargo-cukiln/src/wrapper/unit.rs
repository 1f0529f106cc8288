//! Where the device pass of one crate keeps its files: in `cukiln/`, beside the host pass's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use cukiln_cli::expansions::Recipe;
use cukiln_io::files;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::policy::POLICY;
use crate::sources::Sources;
use crate::stages::Shard;

/// A dependency that Cargo finds fresh, and whose device pass cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Unusable {
    /// It was compiled without this wrapper.
    #[error("{0} has had no device pass; run `cargo cukiln clean` and build again")]
    NoDevicePass(String),
    #[error("{0} is damaged or missing; run `cargo cukiln clean` and build again")]
    Damaged(PathBuf),
}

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
    /// Its package's version, unless that is a member of the workspace.
    #[serde(default)]
    pub package_version: Option<String>,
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
    /// The `device-deps` of its package and of all that it links.
    #[serde(default)]
    pub device_deps: Sources,
    /// The `bundles` of those packages by id, each with its archive unless a library holds it already.
    #[serde(default)]
    pub bundles: BTreeMap<String, Option<PathBuf>>,
    /// The length of each file of its device pass, by name.
    #[serde(default)]
    pub sizes: BTreeMap<PathBuf, u64>,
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

    /// Its record, if its files are whole. A full disk or a copy that was cut short leaves some that
    /// are not, and neither rustc's nor LLVM's message would say what to do.
    pub fn read(&self) -> std::result::Result<Record, Unusable> {
        let path = self.file("json");
        let record: Record = files::read_json(&path).map_err(|_| Unusable::Damaged(path))?;
        for (name, size) in &record.sizes {
            let file = self.dir.join(name);
            if !file.metadata().is_ok_and(|it| it.len() == *size) {
                return Err(Unusable::Damaged(file));
            }
        }
        Ok(record)
    }

    pub fn write(&self, record: &mut Record) -> Result {
        let size = |file: PathBuf| Some((file.file_name()?.into(), file.metadata().ok()?.len()));
        record.sizes = [self.bitcode(), self.file("rmeta")].into_iter().filter_map(size).collect();
        Ok(files::write_json(self.file("json"), record)?)
    }
}
