//! Runs Cargo, with this program as its wrapper around rustc.

use std::ffi::OsString;
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};

use cukiln_cli::sources::Root;
use cukiln_finalizer::Tool;
use cukiln_formats::stage::VERSION;
use cukiln_io::files;
use cukiln_toolkit::{Cuda, Rust};
use serde::Deserialize;

use crate::manifest::Table;
use crate::options::{Options, take_value};
use crate::policy::{POLICY, Switch};
use crate::settings::{self, Mode, Settings};
use crate::{Result, next_wrapper};

/// Tells backup programs to skip a folder.
const CACHE_TAG: &[u8] = b"Signature: 8a477f597d28d172789f06886806bc55\n";

/// The CUDA of a build that chooses none. Nix's development shell sets it.
const CUDA_VARIABLE: &str = "CUKILN_CUDA";

/// Why Cargo gave no result.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot run cargo: {0}")]
    Start(std::io::Error),
    /// It has told the user why.
    #[error("Cargo failed")]
    Failed,
    #[error("cukiln cannot cross-compile; it builds for {host}")]
    OtherTarget { host: String },
    #[error("here --message-format is human or short; for JSON use --json")]
    MessageFormat,
}

/// The Cargo that ran this program.
pub fn command(subcommand: &str) -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.arg(subcommand);
    cargo
}

/// Runs Cargo and returns what it printed. Its own messages go straight to the user.
pub fn output(cargo: &mut Command) -> std::result::Result<Vec<u8>, Error> {
    let output = cargo.stderr(Stdio::inherit()).output().map_err(Error::Start)?;
    if output.status.success() { Ok(output.stdout) } else { Err(Error::Failed) }
}

/// The workspace that a command line names.
#[derive(Deserialize)]
pub struct Workspace {
    /// The target folder of plain Cargo builds.
    pub target_directory: PathBuf,
    workspace_root: PathBuf,
    packages: Vec<Package>,
    #[serde(default)]
    workspace_default_members: Vec<String>,
}

#[derive(Deserialize)]
struct Package {
    id: String,
    name: String,
    version: String,
    manifest_path: PathBuf,
}

impl Workspace {
    /// Asks Cargo. A `--target-dir` is taken out of `arguments`.
    pub fn find(arguments: &mut Vec<OsString>) -> Result<Self> {
        Self::of_manifest(take_value(&mut arguments.clone(), "--manifest-path"), arguments)
    }

    /// As [`Self::find`], from this Cargo.toml if one is given.
    pub fn of_manifest(manifest: Option<OsString>, arguments: &mut Vec<OsString>) -> Result<Self> {
        let mut metadata = command("metadata");
        metadata.args(["--format-version=1", "--no-deps"]);
        metadata.args(manifest.into_iter().flat_map(|path| ["--manifest-path".into(), path]));
        let mut rest = arguments.clone();
        while let Some(value) = take_value(&mut rest, "--config") {
            metadata.arg("--config").arg(value);
        }
        let mut workspace: Self = serde_json::from_slice(&output(&mut metadata)?)?;
        if let Some(dir) = take_value(arguments, "--target-dir") {
            workspace.target_directory = path::absolute(dir)?;
        }
        Ok(workspace)
    }

    /// Stands for a workspace that Cargo has yet to download.
    pub fn unknown(target_directory: PathBuf) -> Result<Self> {
        let (packages, workspace_default_members) = Default::default();
        let workspace_root = std::env::current_dir()?;
        Ok(Self { target_directory, workspace_root, packages, workspace_default_members })
    }

    /// The target folder of our builds. Cargo takes no account of a wrapper, so in a shared one it
    /// would reuse crates that have no device code.
    pub fn own_directory(&self) -> PathBuf {
        self.target_directory.join("cukiln")
    }

    /// The settings of the package that Cargo builds by default, if there is just one, over those
    /// of the workspace.
    fn table(&self) -> Result<Table> {
        if self.packages.is_empty() {
            return Ok(Table::default());
        }
        let shared = Table::of_workspace(&self.workspace_root.join("Cargo.toml"))?;
        let [id] = &self.workspace_default_members[..] else { return Ok(shared) };
        let package = self.packages.iter().find(|package| package.id == *id);
        let own = package.map(|it| Table::of_package(&it.manifest_path)).transpose()?;
        Ok(own.unwrap_or_default().over(shared))
    }
}

/// One run of Cargo that builds device code too.
pub struct Build {
    pub settings: Settings,
    /// More of Cargo's environment.
    pub variables: Vec<(&'static str, &'static str)>,
    subcommand: &'static str,
    arguments: Vec<OsString>,
}

/// One target that Cargo built, or found fresh.
#[derive(Deserialize)]
pub struct Artifact {
    pub manifest_path: PathBuf,
    pub filenames: Vec<PathBuf>,
}

impl Build {
    /// Works out the settings, and fetches CUDA if this build needs it.
    pub fn prepare(subcommand: &'static str, mut options: Options) -> Result<Self> {
        let workspace = Workspace::find(&mut options.cargo)?;
        Self::in_workspace(subcommand, options, &workspace)
    }

    /// As [`Self::prepare`], where the workspace has been found.
    pub fn in_workspace(
        subcommand: &'static str,
        options: Options,
        workspace: &Workspace,
    ) -> Result<Self> {
        let mut arguments = options.cargo;
        let (table, rust) = (workspace.table()?, Rust::from_env()?);
        if take_value(&mut arguments, "--target").is_some_and(|target| target != *rust.host) {
            return Err(Error::OtherTarget { host: rust.host }.into());
        }
        let mut settings = Settings {
            version: VERSION,
            dir: workspace.own_directory(),
            root: workspace.workspace_root.clone(),
            mode: Mode::Check,
            rust,
            tools: Vec::new(),
            members: workspace.packages.iter().map(|it| it.manifest_path.clone()).collect(),
            is_cuda_chosen: false,
            chosen_archs: Some(options.arch).filter(|archs| !archs.is_empty()),
            default_archs: table.archs.unwrap_or_else(|| POLICY.default_archs.clone()),
            fma: !options.no_fma && table.fma.unwrap_or(Switch::Fma.is_on_by_default()),
            fma_crates: Some(options.fma_crates)
                .filter(|names| !names.is_empty())
                .or(table.fma_crates)
                .unwrap_or_default(),
            line_info: options.line_info
                || table.line_info.unwrap_or(Switch::LineInfo.is_on_by_default()),
            panic_reports: !options.no_panic_reports
                && table.panic_reports.unwrap_or(Switch::PanicReports.is_on_by_default()),
            debug_crates: Some(options.debug_crates)
                .filter(|names| !names.is_empty())
                .or(table.debug_crates)
                .unwrap_or_default(),
        };
        // A path on the command line counts from here, and one in Cargo.toml from the workspace.
        let cuda = options.cuda.map(|cuda| (cuda, Path::new(".")));
        let cuda = cuda.or(table.cuda.map(|cuda| (cuda, &*workspace.workspace_root)));
        let ambient = std::env::var(CUDA_VARIABLE).ok().filter(|cuda| !cuda.is_empty());
        let cuda = cuda.or(ambient.map(|cuda| (cuda, Path::new("."))));
        settings.is_cuda_chosen = cuda.is_some();
        let mut pin = None;
        settings.mode = match (options.emit_shards, options.link_anchors, cuda) {
            (Some(dir), ..) => Mode::EmitShards(path::absolute(dir)?),
            (_, Some(dir), _) => Mode::LinkAnchors(path::absolute(dir)?),
            _ if ["check", "clippy"].contains(&subcommand) => Mode::Check,
            (.., Some((dir, base))) if dir.contains('/') => {
                Mode::Build { cuda: path::absolute(base.join(dir))?, archs: None }
            }
            (.., release) => {
                let pin = pin.insert(Cuda::pinned().pin(release.as_ref().map(|it| &*it.0))?);
                Mode::Build { cuda: pin.root()?, archs: Some(pin.archs.clone()) }
            }
        };
        // Refuse a mistake in any member's archs before CUDA is downloaded or a crate is compiled.
        for member in &settings.members {
            settings.images(member, &Table::of_package(member)?)?;
        }
        pin.map(|pin| pin.fetch()).transpose()?;

        // Cargo writes this tag only into a target folder that it has made itself.
        files::create_dir(&settings.dir)?;
        files::write_atomic(settings.dir.join("CACHEDIR.TAG"), CACHE_TAG)?;
        let mut tools = vec![std::env::current_exe()?, settings.rust.llvm.clone()];
        if let Some(toolkit) = settings.toolkit() {
            tools.extend([toolkit.locate(Tool::NvJitLink)?, toolkit.locate(Tool::Libdevice)?]);
            tools.extend(toolkit.locate(Tool::Ptxas).ok());
        }
        for tool in tools {
            settings.tools.push(settings.cache().file_digest(&tool)?);
        }
        Ok(Self { settings, variables: Vec::new(), subcommand, arguments })
    }

    /// Cargo's command line. `options` go before the user's, which may end with a program's.
    pub fn command(&self, options: &[&str]) -> Result<Command> {
        let mut cargo = command(self.subcommand);
        // With `--target`, rustc's arguments tell the program's crates from those of the build.
        cargo.args(["--target", &self.settings.rust.host]);
        cargo.arg("--target-dir").arg(&self.settings.dir).args(options).args(&self.arguments);
        cargo.env("CARGO_BUILD_BUILD_DIR", &self.settings.dir).envs(self.variables.iter().copied());
        let this = std::env::current_exe()?;
        // Under another `cargo cukiln`, the user's wrapper is in our variable already.
        match next_wrapper::find(&std::env::current_dir()?) {
            Some(wrapper) if wrapper == this => &mut cargo,
            Some(wrapper) => cargo.env(settings::WRAPPER_VARIABLE, wrapper),
            None => cargo.env_remove(settings::WRAPPER_VARIABLE),
        };
        cargo.env("RUSTC_WRAPPER", this);
        cargo.env(settings::PATH_VARIABLE, self.settings.save()?);
        cargo.env(settings::DEVICE_PASS_VARIABLE, self.settings.device_pass_key());
        Ok(cargo)
    }

    /// The folder of each package's sources, with the name that the device pass gives it.
    pub fn sources(&self) -> Result<Vec<Root>> {
        let Settings { root, rust, .. } = &self.settings;
        let mut metadata = command("metadata");
        metadata.args(["--format-version=1", "--filter-platform", &rust.host]);
        metadata.arg("--manifest-path").arg(root.join("Cargo.toml"));
        let mut rest = self.arguments.clone();
        for option in ["--config", "--features"] {
            while let Some(value) = take_value(&mut rest, option) {
                metadata.arg(option).arg(value);
            }
        }
        let switches = ["--all-features", "--frozen", "--locked", "--offline"];
        let own = rest.iter().take_while(|it| *it != "--");
        metadata.args(own.filter(|word| switches.iter().any(|it| it == word)));
        let Workspace { packages, .. } = serde_json::from_slice(&output(&mut metadata)?)?;
        let others = packages.into_iter().filter(|it| !self.settings.is_member(&it.manifest_path));
        let named = others.map(|Package { name, version, manifest_path, .. }| Root {
            name: format!("{name}-{version}").into(),
            folder: manifest_path.with_file_name(""),
        });
        Ok([Root::unnamed(root)].into_iter().chain(named).collect())
    }

    /// Builds, and returns the targets that are part of a program.
    pub fn artifacts(&mut self) -> Result<Vec<Artifact>> {
        let format = match take_value(&mut self.arguments, "--message-format") {
            None => "json-render-diagnostics",
            Some(format) if format == "human" => "json-render-diagnostics",
            Some(format) if format == "short" => "json-render-diagnostics,json-diagnostic-short",
            Some(_) => return Err(Error::MessageFormat.into()),
        };
        let messages = output(&mut self.command(&["--message-format", format])?)?;
        let lines = messages.split(|byte| *byte == b'\n');
        let artifacts = lines.filter_map(|line| serde_json::from_slice::<Artifact>(line).ok());
        let programs = self.settings.dir.join(&self.settings.rust.host);
        let in_program =
            |it: &Artifact| it.filenames.iter().any(|file| file.starts_with(&programs));
        Ok(artifacts.filter(in_program).collect())
    }
}
