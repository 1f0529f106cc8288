//! The list of subcommands.

use crate::tools::{self, Job};
use crate::{Result, check, diff, doctor, expansions, explain, fetch, inspect, verify};

/// A subcommand of `cukiln`.
#[derive(clap::Subcommand)]
pub enum Command {
    /// List the kernels and images in a binary, library, object, bundle, cubin or PTX file
    Inspect(inspect::Arguments),
    /// Check a file's digests and kernels, and that all that its host code can launch is there
    Verify(verify::Arguments),
    /// Say of each kernel whether it can run on a GPU of some compute capability
    Check(check::Arguments),
    /// Say which kernels differ between two builds, and why
    Diff(diff::Arguments),
    /// Run a program under cuda-gdb, or with CUKILN_DEVICE=cpu under gdb
    Debug(tools::Arguments),
    /// Run a program under Nsight Compute
    Profile(tools::Arguments),
    /// Run a program under compute-sanitizer
    Sanitize(tools::Arguments),
    /// Show the driver, GPUs and toolchain, and what to do about what is missing
    Doctor(doctor::Arguments),
    /// Download a pinned CUDA toolkit, once, and print its folder
    Fetch(fetch::Arguments),
    /// For the build rules: check that two expansions of a crate gave each kernel the same code
    #[command(hide = true)]
    CompareExpansions(expansions::command::Arguments),
    /// For the build rules: show what the stages complained of, at the user's lines
    #[command(hide = true)]
    Explain(explain::command::Arguments),
    /// For the build rules: show that in the stages' own words
    #[command(hide = true)]
    ShowComplaints {
        /// What they wrote
        files: Vec<std::path::PathBuf>,
    },
}

impl Command {
    /// Runs it, printing to standard output.
    pub fn run(self) -> Result {
        match self {
            Self::Inspect(arguments) => inspect::run(&arguments),
            Self::Verify(arguments) => verify::run(&arguments),
            Self::Check(arguments) => check::run(&arguments),
            Self::Diff(arguments) => diff::run(&arguments),
            Self::Debug(arguments) => Job::Debug.run(arguments),
            Self::Profile(arguments) => Job::Profile.run(arguments),
            Self::Sanitize(arguments) => Job::Sanitize.run(arguments),
            Self::Doctor(arguments) => doctor::run(&arguments),
            Self::Fetch(arguments) => fetch::run(&arguments),
            Self::CompareExpansions(arguments) => expansions::command::run(&arguments),
            Self::Explain(arguments) => explain::command::run(arguments),
            Self::ShowComplaints { files } => explain::command::run_untraced(&files),
        }
    }
}
