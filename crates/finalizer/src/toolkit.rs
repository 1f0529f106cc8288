//! Where NVIDIA's libraries and assembler are. None is loaded before a link needs it.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use cukiln_formats::arch::{Arch, ComputeCapability, Variant};

use crate::nvidia::{self, JitLink};
use crate::{Error, Tool};

const ROOT_VARIABLE: &str = "CUKILN_CUDA_ROOT";

/// Where the files lie in NVIDIA's wheels for 13 and for 12, in its installer's layout, and in
/// Debian's.
const FOLDERS: &[&str] = &[
    "nvidia/cu13/bin",
    "nvidia/cu13/lib",
    "nvidia/cu13/nvvm/libdevice",
    "nvidia/nvjitlink/lib",
    "nvidia/cuda_nvrtc/lib",
    "nvidia/cuda_nvcc/bin",
    "nvidia/cuda_nvcc/nvvm/lib64",
    "nvidia/cuda_nvcc/nvvm/libdevice",
    "bin",
    "lib64",
    "lib",
    "nvvm/lib64",
    "nvvm/libdevice",
    "cuda/nvvm/libdevice",
    "",
];

/// A CUDA toolkit, or the parts of one.
#[derive(Clone, Debug)]
pub struct Toolkit(Source);

#[derive(Clone, Debug)]
enum Source {
    Paths(BTreeMap<Tool, PathBuf>),
    Root(PathBuf),
    System,
}

impl Toolkit {
    /// Exactly these files.
    pub fn from_paths(paths: impl IntoIterator<Item = (Tool, PathBuf)>) -> Self {
        Self(Source::Paths(paths.into_iter().collect()))
    }

    /// An installed toolkit such as `/usr/local/cuda`, or a folder of unpacked wheels.
    pub fn from_root(root: impl Into<PathBuf>) -> Self {
        Self(Source::Root(root.into()))
    }

    /// The folder in `CUKILN_CUDA_ROOT`, else the toolkit whose nvJitLink the system's loader finds.
    pub fn from_env() -> Self {
        let root = std::env::var_os(ROOT_VARIABLE).filter(|root| !root.is_empty());
        root.map_or(Self(Source::System), Self::from_root)
    }

    /// The file of one tool.
    pub fn locate(&self, tool: Tool) -> Result<PathBuf, Error> {
        let name = tool.file_names()[0];
        let found = match &self.0 {
            Source::Paths(paths) => {
                paths.get(&tool).cloned().ok_or_else(|| format!("--{} was not given", tool.key()))
            }
            Source::Root(root) => {
                find_under(root, tool).ok_or_else(|| format!("{} has no {name}", root.display()))
            }
            Source::System => find_on_system(tool).ok_or_else(|| {
                format!(
                    "the system has no {name}; set {ROOT_VARIABLE} to a CUDA toolkit \
                     (`cukiln fetch` downloads one and prints its folder)"
                )
            }),
        };
        found.map_err(|reason| Error::ToolMissing { tool, reason })
    }

    /// The release of its nvJitLink, such as `13.0`.
    pub fn version(&self) -> Result<String, Error> {
        JitLink::open(&self.locate(Tool::NvJitLink)?)?.version()
    }

    /// The `sm_` archs that it builds for. nvJitLink has no list, so this tries each.
    pub fn archs(&self) -> Result<Vec<Arch>, Error> {
        let linker = JitLink::open(&self.locate(Tool::NvJitLink)?)?;
        // CUDA 12's nvJitLink prints an internal error for each arch above sm_121, so stop there.
        let last = if linker.version()?.starts_with("12.") { 121 } else { 199 };
        let numbers = (50..=last).map(|number| Arch::real(ComputeCapability::from_number(number)));
        let variants = [Variant::Portable, Variant::Specific, Variant::Family];
        let archs = numbers
            .filter(|arch| linker.supports(*arch))
            .flat_map(|arch| variants.map(|variant| Arch { variant, ..arch }))
            .filter(|arch| arch.variant == Variant::Portable || linker.supports(*arch));
        Ok(archs.collect())
    }
}

fn find_under(root: &Path, tool: Tool) -> Option<PathBuf> {
    let names = tool.file_names().iter();
    let mut paths = names.flat_map(|name| FOLDERS.iter().map(move |dir| root.join(dir).join(name)));
    // Python's `zipfile` drops the execute bit when it unpacks a wheel. Such a ptxas counts as
    // missing, so that nvJitLink assembles instead.
    let can_run =
        |path: &Path| path.metadata().is_ok_and(|it| it.permissions().mode() & 0o111 != 0);
    paths.find(|path| path.is_file() && (tool != Tool::Ptxas || can_run(path)))
}

/// Finds nvJitLink through the dynamic loader, and the other tools near it, as they must be of the
/// same release.
fn find_on_system(tool: Tool) -> Option<PathBuf> {
    let mut names = Tool::NvJitLink.file_names().iter();
    let linker = names.find_map(|name| nvidia::resolve(name, c"nvJitLinkVersion"))?;
    linker.ancestors().skip(1).find_map(|root| find_under(root, tool))
}
