//! cukiln's settings in a Cargo.toml.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cukiln_formats::claim::Claim;
use cukiln_io::files;
use serde::Deserialize;

use crate::policy::POLICY;
use crate::sources::Sources;

/// Settings that cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("[{scope}.metadata.cukiln] in {}: {why}", manifest.display())]
    Unreadable { scope: &'static str, manifest: PathBuf, why: String },
    #[error(
        "`shards`, `needs-cc`, `device-deps` and `bundles` belong in [package.metadata.cukiln]"
    )]
    OnlyForPackages,
}

/// `[package.metadata.cukiln]` or `[workspace.metadata.cukiln]`.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Table {
    pub archs: Option<Vec<String>>,
    #[serde(default)]
    pub bundles: BTreeMap<String, Sources>,
    pub cuda: Option<String>,
    pub debug_crates: Option<Vec<String>>,
    pub device_deps: Option<Sources>,
    pub fma: Option<bool>,
    pub fma_crates: Option<Vec<String>>,
    pub line_info: Option<bool>,
    pub needs_cc: Option<Claim>,
    pub panic_reports: Option<bool>,
    shards: Option<ShardCount>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "i64")]
struct ShardCount(usize);

impl TryFrom<i64> for ShardCount {
    type Error = String;

    fn try_from(count: i64) -> Result<Self, String> {
        let max = POLICY.max_shards;
        let valid = usize::try_from(count).ok().filter(|count| (1..=max).contains(count));
        valid.map(Self).ok_or_else(|| format!("shards must be from 1 to {max}, not {count}"))
    }
}

impl Table {
    /// A package's table, which is empty where its Cargo.toml has none.
    pub fn of_package(manifest: &Path) -> Result<Self, Error> {
        Self::read(manifest, "package")
    }

    /// A workspace's table, which is empty where its Cargo.toml has none.
    pub fn of_workspace(manifest: &Path) -> Result<Self, Error> {
        let table = Self::read(manifest, "workspace")?;
        if table.shards.is_some() || table.needs_cc.is_some() || table.has_sources() {
            return Err(Error::OnlyForPackages);
        }
        Ok(table)
    }

    fn read(manifest: &Path, scope: &'static str) -> Result<Self, Error> {
        let read = || -> crate::Result<Self> {
            let document: toml::Table = toml::from_slice(&files::read(manifest)?)?;
            let table = document.get(scope).and_then(|it| it.get("metadata")?.get("cukiln"));
            Ok(table.cloned().map(toml::Value::try_into).transpose()?.unwrap_or_default())
        };
        read().map_err(|error| {
            let why = error.to_string().trim_end().replace("\nin `", " in `");
            Error::Unreadable { scope, manifest: manifest.to_owned(), why }
        })
    }

    /// This table, with `shared`'s value for each setting of the whole build that it lacks.
    pub fn over(self, shared: Self) -> Self {
        Self {
            archs: self.archs.or(shared.archs),
            cuda: self.cuda.or(shared.cuda),
            debug_crates: self.debug_crates.or(shared.debug_crates),
            fma: self.fma.or(shared.fma),
            fma_crates: self.fma_crates.or(shared.fma_crates),
            line_info: self.line_info.or(shared.line_info),
            panic_reports: self.panic_reports.or(shared.panic_reports),
            ..self
        }
    }

    /// Whether it names any C++, PTX or IR.
    pub fn has_sources(&self) -> bool {
        self.device_deps.is_some() || !self.bundles.is_empty()
    }

    /// How many shards the package's kernels are split into, if it says.
    pub fn shards(&self) -> Option<usize> {
        self.shards.map(|count| count.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_have_the_limits_of_bazels_rules() {
        let read = |count| toml::from_str::<Table>(&format!("shards = {count}"));
        assert_eq!([1, 256].map(|count| read(count).unwrap().shards()), [1, 256].map(Some));
        for count in [-1, 0, 257] {
            assert!(read(count).err().unwrap().to_string().contains("from 1 to 256"));
        }
    }
}
