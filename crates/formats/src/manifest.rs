//! The manifest holds what the `.oxart` format cannot: signatures, archs, digests and provenance.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::arch::Arch;
use crate::stage::{Kernel, Loading};

/// Describes one crate's bundle.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    /// [`crate::stage::VERSION`].
    pub version: u32,
    /// The crate id.
    pub name: String,
    /// The archs that were asked for, sorted. One whose kernels are all omitted has no image.
    pub archs: Vec<Arch>,
    /// The Rust kernels, sorted by entry, those that some or all archs omit included.
    pub kernels: Vec<Kernel>,
    /// The entries that each arch leaves out on purpose, because it does not meet their `needs_cc`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub omitted: BTreeMap<Arch, BTreeSet<String>>,
    /// What the driver can load as it is: one image for each arch and shard.
    pub images: Vec<Image>,
    /// The modules that the program links into one more image when it loads them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub deferred: Vec<Deferred>,
}

impl Manifest {
    /// The Rust kernel with this entry symbol.
    pub fn kernel(&self, entry: &str) -> Option<&Kernel> {
        self.kernels.get(self.kernels.binary_search_by_key(&entry, |kernel| &kernel.entry).ok()?)
    }
}

/// A form of device code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ImageKind {
    /// Machine code.
    Cubin,
    /// PTX, with no NUL at its end.
    Ptx,
    /// NVVM IR. Only a [`Deferred`] module is this.
    NvvmIr,
    /// LTO IR. Only a [`Deferred`] module is this.
    LtoIr,
}

impl ImageKind {
    /// What an image for `arch` is.
    pub const fn of(arch: Arch) -> Self {
        if arch.is_virtual { Self::Ptx } else { Self::Cubin }
    }

    /// The extension of a file that holds it.
    pub const fn extension(self) -> &'static str {
        match self {
            Self::Cubin => "cubin",
            Self::Ptx => "ptx",
            Self::NvvmIr => "ll",
            Self::LtoIr => "ltoir",
        }
    }
}

impl fmt::Display for ImageKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Cubin => "cubin",
            Self::Ptx => "PTX",
            Self::NvvmIr => "NVVM IR",
            Self::LtoIr => "LTO IR",
        })
    }
}

/// A finished cubin or PTX module.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    /// `sm_` for a cubin, `compute_` for PTX.
    pub arch: Arch,
    /// [`ImageKind::Cubin`] or [`ImageKind::Ptx`].
    pub kind: ImageKind,
    /// The name of its payload, unique in the bundle. Empty until it is packed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub payload: String,
    /// The kernels that it defines, sorted.
    pub entries: Vec<String>,
    /// The size of each parameter of each entry that has no Rust signature.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub parameters: BTreeMap<String, Vec<u32>>,
    /// The BLAKE3 digest of its bytes, in hex.
    pub digest: String,
    /// Whether products and sums were allowed to fuse.
    pub fma: bool,
    /// Whether it has line tables.
    pub line_info: bool,
    /// The globals and stack sizes that the loader needs.
    #[serde(default, skip_serializing_if = "Loading::is_empty")]
    pub loading: Loading,
    /// How it was made.
    pub provenance: Provenance,
}

/// IR or PTX that the program finalizes when it loads it.
///
/// Its options and expected kernels are those of its `.oxart` blob.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deferred {
    /// The arch in its `.target` sidecar, if it had one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arch: Option<Arch>,
    /// Anything but [`ImageKind::Cubin`].
    pub kind: ImageKind,
    /// The name of its payload, unique in the bundle.
    pub payload: String,
    /// The kernels that the link must define, sorted.
    pub entries: Vec<String>,
    /// The BLAKE3 digest of its bytes, in hex.
    pub digest: String,
}

/// The inputs, options and tools that determine an image's bytes. It holds no file path.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Provenance {
    /// The BLAKE3 digest of each input, in hex, by its position and kind.
    pub inputs: BTreeMap<String, String>,
    /// The options of each step, by its name.
    pub options: BTreeMap<String, String>,
    /// The SHA-256 of each tool, in hex, by its name.
    pub tools: BTreeMap<String, String>,
}

/// What the finalizer tells the packer about one image.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageRecord {
    /// [`crate::stage::VERSION`].
    pub version: u32,
    /// The image.
    pub image: Image,
    /// The Rust kernels in it.
    pub kernels: Vec<Kernel>,
    /// The Rust kernels of its shard that were left out because its arch does not meet their `needs_cc`.
    pub omitted: Vec<Kernel>,
}
