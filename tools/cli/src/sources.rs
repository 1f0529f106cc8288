//! Where the files that a binary's line info names are on this machine.
//!
//! The binary has no path of the machine that built it. It names a workspace's files from its root, a Cargo
//! dependency's as `NAME-VERSION/…`, and the standard library's as `/rustc/COMMIT/library/…`.

use std::env;
use std::path::{Path, PathBuf};

use cukiln_toolkit::Rust;

/// A folder of sources.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Root {
    /// What stands for it in the binary. Empty for a workspace's root.
    pub name: PathBuf,
    /// Where it is.
    pub folder: PathBuf,
}

/// The option that names more of them.
#[derive(clap::Args, Default)]
#[group(id = "sources")]
pub struct Arguments {
    /// A folder of sources besides the current one, perhaps with what the binary calls it; it may be repeated
    #[arg(long, value_name = "[NAME=]DIR", value_parser = |text: &str| Ok::<_, String>(Root::parse(text)))]
    pub source: Vec<Root>,
}

impl Root {
    fn parse(text: &str) -> Self {
        let (name, folder) =
            text.split_once('=').filter(|_| !Path::new(text).is_dir()).unwrap_or(("", text));
        Self { name: name.into(), folder: folder.into() }
    }

    /// The root of a workspace.
    pub fn unnamed(folder: impl Into<PathBuf>) -> Self {
        Self { name: PathBuf::new(), folder: folder.into() }
    }

    /// Where the file is that the binary calls so, if it is in this folder.
    pub fn find(&self, file: &Path) -> Option<PathBuf> {
        let inside = file.strip_prefix(&self.name).ok()?;
        Some(self.folder.join(inside)).filter(|path| path.is_file())
    }
}

impl Arguments {
    /// All folders for the binary at `path`, which holds `bytes`.
    pub fn roots(&self, path: &Path, bytes: &[u8]) -> Vec<Root> {
        let workspace = env::var_os("BUILD_WORKSPACE_DIRECTORY").unwrap_or_else(|| ".".into());
        // Bazel's other repositories are in the folder that holds its outputs.
        let real = path.canonicalize().unwrap_or_default();
        let outputs = real.ancestors().find(|it| it.ends_with("bazel-out"));
        let external = outputs
            .and_then(|it| it.ancestors().nth(3))
            .map(|base| Root { name: "external".into(), folder: base.join("external") });
        let found = [Some(Root::unnamed(workspace)), external, standard_library(bytes)];
        self.source.iter().cloned().chain(found.into_iter().flatten()).collect()
    }
}

/// In `RUST_SRC_PATH`, or else with the rustc on `PATH` if that built the binary and has `rust-src`.
fn standard_library(binary: &[u8]) -> Option<Root> {
    const PREFIX: &[u8] = b"/rustc/";
    const COMMIT_LEN: usize = 40;
    let is_name =
        |it: &&[u8]| it.strip_prefix(PREFIX).is_some_and(|it| it.iter().all(u8::is_ascii_hexdigit));
    let named =
        binary.windows(PREFIX.len() + COMMIT_LEN).find(is_name).map(String::from_utf8_lossy);
    // A program such as Python names no Rust, and loads its kernels later.
    let rust =
        Rust::from_env().ok().filter(|rust| named.as_ref().is_none_or(|it| *it == rust.std_name));
    let name =
        Path::new(named.as_deref().or(rust.as_ref().map(|it| &*it.std_name))?).join("library");
    let folder = env::var_os("RUST_SRC_PATH")
        .map(PathBuf::from)
        .or(rust.map(|it| it.std_sources.join("library")))?;
    let mut root = folder.is_dir().then_some(Root { name, folder })?;
    // In the precompiled library `/rustc/COMMIT` is the compiler's folder, which gdb replaces only whole.
    if root.folder.ends_with("library") {
        root.name.pop();
        root.folder.pop();
    }
    Some(root)
}
