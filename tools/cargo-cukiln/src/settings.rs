//! What one build does, as the command works it out and each wrapper then reads it.

use std::path::{Path, PathBuf};

use cukiln_finalizer::{Cache, Toolkit};
use cukiln_formats::arch::Arch;
use cukiln_formats::digest::blake3_hex;
use cukiln_formats::json;
use cukiln_io::files;
use cukiln_toolkit::Rust;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::archs::{self, Images};
use crate::manifest::Table;
use crate::policy::POLICY;

/// Names the file of settings. Its name is its digest, so a kernel crate that depends on this
/// variable is rebuilt when any setting or tool changes.
pub const PATH_VARIABLE: &str = "CUKILN_CARGO_SETTINGS";
/// Holds [`Settings::device_pass_key`], on which every other crate depends.
pub const DEVICE_PASS_VARIABLE: &str = "CUKILN_CARGO_DEVICE_PASS";

/// Names the user's own `RUSTC_WRAPPER`, which ours runs in place of rustc.
pub const WRAPPER_VARIABLE: &str = "CUKILN_CARGO_NEXT_WRAPPER";

const STAGE_CACHE_LIMIT: u64 = 1 << 30;

/// How far a kernel crate's device code is taken.
#[derive(Serialize, Deserialize)]
pub enum Mode {
    /// Through every stage, with the toolkit in this folder, which has these archs if it is pinned.
    Build { cuda: PathBuf, archs: Option<Vec<Arch>> },
    /// To shards, which stay where they are.
    Check,
    /// To shards, which are copied into this folder.
    EmitShards(PathBuf),
    /// Through no stage: its anchor is taken from this folder.
    LinkAnchors(PathBuf),
}

/// All that is the same for every crate of a build.
#[derive(Serialize, Deserialize)]
pub struct Settings {
    pub version: u32,
    /// Cargo's target folder for these builds, which holds our own files too.
    pub dir: PathBuf,
    /// The workspace's folder.
    pub root: PathBuf,
    pub mode: Mode,
    pub rust: Rust,
    /// The digests of this program and of each of the tools that the stages use.
    pub tools: Vec<String>,
    /// The Cargo.toml of each member of the workspace. There is none where `install` has yet to
    /// download its package.
    pub members: Vec<PathBuf>,
    /// Whether anything named a CUDA, or this is the default.
    pub is_cuda_chosen: bool,
    /// From `--arch`.
    pub chosen_archs: Option<Vec<String>>,
    /// For a package that names none.
    pub default_archs: Vec<String>,
    pub fma: bool,
    /// The crates that may fuse though they do not depend on cukiln, or `*` for all.
    pub fma_crates: Vec<String>,
    pub line_info: bool,
    pub panic_reports: bool,
    /// The crates to build for a debugger, or `*` for all that depend on cukiln.
    pub debug_crates: Vec<String>,
}

impl Settings {
    /// Writes the settings, and returns where.
    pub fn save(&self) -> Result<PathBuf> {
        let (bytes, dir) = (json::to_bytes(self), self.dir.join("settings"));
        let path = dir.join(format!("{:.16}.json", blake3_hex(&bytes)));
        files::create_dir(dir)?;
        files::write_atomic(&path, &bytes)?;
        Ok(path)
    }

    /// What the device pass of a crate with no kernel depends on, beyond its host pass.
    pub fn device_pass_key(&self) -> String {
        // Raise this when the wrapper's code for that pass or its record changes, so that Cargo
        // compiles again the crates that an older build left.
        const REVISION: u32 = 7;
        let flags = blake3_hex(POLICY.device_flags.join(" ").as_bytes());
        let (version, debugged) = (env!("CARGO_PKG_VERSION"), self.debug_crates.join(","));
        format!("{version}-{REVISION}-{flags:.8}-{}{debugged}", self.line_info)
    }

    /// Whether the crate of this name is built for a debugger.
    pub fn debugs(&self, name: &str, is_kernel_crate: bool) -> bool {
        let mut names = self.debug_crates.iter();
        names.any(|it| it.replace('-', "_") == name || it == "*" && is_kernel_crate)
    }

    /// Whether the package of this Cargo.toml is the user's own.
    pub fn is_member(&self, manifest: &Path) -> bool {
        self.members.iter().any(|member| member == manifest)
    }

    /// Makes a member of the package that `install` has downloaded. Its dependencies are built
    /// already, so it is refused if its table asks for other settings of the whole build.
    pub fn adopt(&mut self, manifest: &Path) -> Result {
        let table = Table::of_package(manifest)?;
        let fma_crates = table.fma_crates.filter(|it| !it.is_empty() && self.fma_crates.is_empty());
        let debug_crates =
            table.debug_crates.filter(|it| !it.is_empty() && self.debug_crates.is_empty());
        let lacking = [
            table.cuda.filter(|_| !self.is_cuda_chosen).map(|cuda| format!("--cuda {cuda}")),
            (table.fma == Some(false) && self.fma).then(|| "--no-fma".to_owned()),
            fma_crates.map(|names| format!("--fma-crates '{}'", names.join(","))),
            (table.line_info == Some(true) && !self.line_info).then(|| "--line-info".to_owned()),
            (table.panic_reports == Some(false) && self.panic_reports)
                .then(|| "--no-panic-reports".to_owned()),
            debug_crates.map(|names| format!("--debug-crates '{}'", names.join(","))),
        ];
        let options = lacking.into_iter().flatten().collect::<Vec<_>>().join(" ");
        if !options.is_empty() {
            let why = "this package has settings for the whole build, which began before it came";
            return Err(format!("{why}; install it with {options}").into());
        }
        self.members.push(manifest.to_owned());
        Ok(())
    }

    /// The images of one package. `--arch` overrides the user's own packages, but a dependency
    /// that names its archs knows best.
    pub fn images(&self, manifest: &Path, table: &Table) -> Result<Images> {
        let (chosen, own) = (self.chosen_archs.as_ref(), table.archs.as_ref());
        let texts = if self.is_member(manifest) { chosen.or(own) } else { own.or(chosen) };
        let images = archs::parse(texts.unwrap_or(&self.default_archs))?;
        if let Mode::Build { archs: Some(known), .. } = &self.mode {
            let mut all = images.keys().chain(images.values());
            if let Some(&arch) = all.find(|arch| !known.contains(&arch.to_real())) {
                return Err(cukiln_toolkit::Error::Arch(arch, known.clone()).into());
            }
        }
        Ok(images)
    }

    /// The CUDA toolkit, where this build has any.
    pub fn toolkit(&self) -> Option<Toolkit> {
        let Mode::Build { cuda, .. } = &self.mode else { return None };
        Some(Toolkit::from_root(cuda))
    }

    /// The outputs of earlier stages, by their inputs.
    pub fn cache(&self) -> Cache {
        Cache::new(self.dir.join("stages"), STAGE_CACHE_LIMIT)
    }
}
