//! The `cuda` table of the lock file.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use cukiln_formats::arch::Arch;
use cukiln_formats::json;
use serde::{Deserialize, Serialize};

use crate::Error;

/// Every pinned CUDA release.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cuda {
    /// The release that is used unless another is chosen.
    pub default: String,
    /// By release, such as `13.0`.
    pub toolkits: BTreeMap<String, Pin>,
}

/// One CUDA release.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pin {
    /// The `sm_` archs that it builds for.
    pub archs: Vec<Arch>,
    /// NVIDIA's packages of it.
    pub wheels: Vec<Wheel>,
    /// Where each file that cukiln uses lies in the unpacked wheels.
    pub files: BTreeMap<String, String>,
    /// The folders of CUDA's headers in the unpacked wheels, which are kept whole.
    #[serde(default)]
    pub headers: Vec<String>,
}

/// One Python package.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wheel {
    /// What pip calls it.
    pub name: String,
    /// Its exact version.
    pub version: String,
    /// The SHA-256 of its file, in hex.
    pub sha256: String,
}

impl Cuda {
    /// The table that this build was made with.
    pub fn pinned() -> &'static Self {
        #[derive(Deserialize)]
        struct Lock {
            cuda: Cuda,
        }
        // A link to the one lock file, so that `cargo package` takes a copy along.
        static LOCK: LazyLock<Lock> = LazyLock::new(|| {
            json::parse(include_bytes!("../toolchains.lock.json")).expect("a test reads the lock")
        });
        &LOCK.cuda
    }

    /// One release, or the default.
    pub fn pin(&self, version: Option<&str>) -> Result<&Pin, Error> {
        let version = version.unwrap_or(&self.default);
        let unknown =
            || Error::Version(version.to_owned(), self.toolkits.keys().cloned().collect());
        self.toolkits.get(version).ok_or_else(unknown)
    }
}

impl Pin {
    /// Fails, listing the archs that it has, unless this release builds for `arch`.
    pub fn require_arch(&self, arch: Arch) -> Result<(), Error> {
        let known = self.archs.contains(&arch.to_real());
        if known { Ok(()) } else { Err(Error::Arch(arch, self.archs.clone())) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_release_or_arch_lists_the_known_ones() {
        let error = Cuda::pinned().pin(Some("11.8")).unwrap_err().to_string();
        assert!(error.contains("12.9, 13.0"), "{error}");
        let pin = Cuda::pinned().pin(None).unwrap();
        pin.require_arch("compute_90a".parse().unwrap()).unwrap();
        let error = pin.require_arch("sm_70".parse().unwrap()).unwrap_err().to_string();
        assert!(error.contains("sm_70; it has sm_75, sm_80"), "{error}");
    }
}
