//! The subcommands.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::ExitCode;

use cukiln_cli::tools::{self, Job};
use cukiln_cli::{check, inspect};
use cukiln_finalizer::{Tool, Toolkit};
use cukiln_formats::arch::Arch;
use cukiln_io::files;
use cukiln_toolkit::{Cuda, Rust};

use crate::cargo::{self, Artifact, Build, Workspace};
use crate::manifest::Table;
use crate::options::{Options, take_value};
use crate::stages::Shard;
use crate::wrapper::Unit;
use crate::{Result, install, new, nvidia_tools, stages, wheel};

/// A subcommand of `cargo cukiln`.
#[derive(clap::Subcommand)]
pub enum Command {
    /// Create a package with one kernel
    New(new::Arguments),
    /// Build, with device code
    #[command(visible_alias = "b")]
    Build(Options),
    /// Build with device code, and run
    #[command(visible_alias = "r")]
    Run(Options),
    /// Build the tests with device code, and run them
    #[command(visible_alias = "t")]
    Test(Options),
    /// Build the benchmarks with device code, and run them
    Bench(Options),
    /// Build unoptimised device code, and run under cuda-gdb, or with CUKILN_DEVICE=cpu under gdb
    Debug(nvidia_tools::Arguments),
    /// Build with line info that changes no instruction, and run under Nsight Compute
    Profile(nvidia_tools::Arguments),
    /// Build with line info, and run under compute-sanitizer
    Sanitize(nvidia_tools::Arguments),
    /// Build a package with device code, and install its programs
    Install(Options),
    /// Build a Python wheel, with the release profile unless you choose another
    Wheel {
        /// The folder to write to [default: target/cukiln/wheels]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
        #[command(flatten)]
        options: Options,
    },
    /// Run Clippy on host and device code; this needs no CUDA
    Clippy(Options),
    /// Give a verdict on each kernel for one GPU; this needs no CUDA, but assembles with --cuda
    Check {
        /// The GPU's compute capability, such as 7.5, or an arch [default: the lowest arch]
        #[arg(long, value_parser = check::parse_target)]
        cc: Option<Arch>,
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        options: Options,
    },
    /// Build, and list the kernels and images in what was built
    Inspect {
        #[command(flatten)]
        view: inspect::View,
        #[command(flatten)]
        options: Options,
    },
    /// Remove what was built, device code and sidecars included
    Clean {
        /// These go to `cargo clean`
        #[arg(value_name = "CARGO_ARGS")]
        cargo: Vec<OsString>,
    },
    /// Show the driver, GPUs and toolchain, and what to do about what is missing
    Doctor(cukiln_cli::doctor::Arguments),
    /// What `debug`, `profile` and `sanitize` have Cargo run
    #[command(hide = true)]
    Runner {
        job: Job,
        #[command(flatten)]
        arguments: tools::Arguments,
    },
    /// One stage of `cukiln-codegen`
    #[command(subcommand, hide = true)]
    Codegen(cukiln_codegen::Command),
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::New(arguments) => new::run(&arguments),
            Self::Build(options) => become_cargo("build", options),
            Self::Run(options) => become_cargo("run", options),
            Self::Test(options) => become_cargo("test", options),
            Self::Bench(options) => become_cargo("bench", options),
            Self::Debug(arguments) => nvidia_tools::run(Job::Debug, arguments),
            Self::Profile(arguments) => nvidia_tools::run(Job::Profile, arguments),
            Self::Sanitize(arguments) => nvidia_tools::run(Job::Sanitize, arguments),
            Self::Runner { job, arguments } => nvidia_tools::start_tool(job, arguments),
            Self::Install(options) => return install::run(options),
            Self::Wheel { out, options } => wheel::run(out, options),
            Self::Clippy(options) => clippy(options),
            Self::Check { cc, json, options } => check(cc, json, options),
            Self::Inspect { view, options } => inspect(view, options),
            Self::Clean { cargo } => clean(cargo),
            Self::Doctor(arguments) => cukiln_cli::doctor::run(&arguments),
            Self::Codegen(stage) => stage.run(),
        }?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Replaces this process with Cargo, so that signals reach it and its exit code is the user's.
fn become_cargo(subcommand: &'static str, options: Options) -> Result {
    Err(cargo::Error::Start(Build::prepare(subcommand, options)?.command(&[])?.exec()).into())
}

fn clippy(options: Options) -> Result {
    // To fix, Cargo puts a wrapper of its own in our place, and would leave crates with no device pass.
    if options.cargo.iter().any(|argument| argument == "--fix") {
        return Err(cargo::Error::Start(cargo::command("clippy").args(options.cargo).exec()).into());
    }
    become_cargo("clippy", options)
}

fn check(cc: Option<Arch>, json: bool, options: Options) -> Result {
    let toolkit = options.cuda.as_deref().map(named_toolkit).transpose()?;
    let locate = |tool| toolkit.as_ref().map(|it| it.locate(tool)).transpose();
    let (libdevice, nvjitlink) = (locate(Tool::Libdevice)?, locate(Tool::NvJitLink)?);
    let ptxas = locate(Tool::Ptxas).unwrap_or_default();
    let mut build = Build::prepare("check", options)?;
    let (mut shards, mut shard_kernels, mut archs) = (Vec::new(), Vec::new(), Vec::new());
    for Artifact { manifest_path, filenames } in build.artifacts()? {
        let Some(unit) = filenames.iter().find_map(|file| Unit::of_output(file)) else { continue };
        for shard in Shard::all_in(&unit.work_dir()) {
            if shard.has_kernels()? {
                let table = Table::of_package(&manifest_path)?;
                archs.extend(build.settings.images(&manifest_path, &table)?.into_values());
                shards.push(shard.bitcode);
                shard_kernels.push(shard.kernels);
            }
        }
    }
    let lowest = archs.into_iter().min().ok_or("this build has no kernel to check")?;
    let (cc, llvm) = (cc.unwrap_or(lowest.to_real()), build.settings.rust.llvm);
    check::run(&check::Arguments {
        cc,
        llvm,
        libdevice,
        nvjitlink,
        ptxas,
        shards,
        shard_kernels,
        json,
    })
}

/// The toolkit that `--cuda` names, fetched if it is a pinned release.
fn named_toolkit(cuda: &str) -> Result<Toolkit> {
    let root =
        if cuda.contains('/') { cuda.into() } else { Cuda::pinned().pin(Some(cuda))?.fetch()? };
    Ok(Toolkit::from_root(root))
}

fn inspect(mut view: inspect::View, mut options: Options) -> Result {
    // The code is then that of a build with neither.
    if view.lists_code() && !options.line_info {
        (options.line_info, options.no_panic_reports) = (true, true);
    }
    let mut build = Build::prepare("build", options)?;
    if view.lists_code() {
        view.sources.source.extend(build.sources()?);
    }
    let own =
        build.artifacts()?.into_iter().filter(|it| build.settings.is_member(&it.manifest_path));
    let files: Vec<_> = own.filter_map(|artifact| artifact.filenames.into_iter().next()).collect();
    inspect::show(&files, &view)
}

fn clean(mut arguments: Vec<OsString>) -> Result {
    let workspace = Workspace::find(&mut arguments)?;
    let own = workspace.own_directory();
    let mut ours = cargo::command("clean");
    ours.arg("--target-dir").arg(&own).env("CARGO_BUILD_BUILD_DIR", &own);
    // Cargo looks for a package or a profile only under the target that it is given.
    if !arguments.is_empty() && take_value(&mut arguments.clone(), "--target").is_none() {
        ours.args(["--target", &Rust::from_env()?.host]);
    }
    cargo::output(ours.args(&arguments))?;
    if arguments.iter().any(|it| it == "--dry-run" || it == "-n") {
        return Ok(());
    }
    // No build reads the PTX and cubins there, so all can go even if one package is cleaned.
    Ok(files::remove_dir(stages::outputs_dir(&own))?)
}
