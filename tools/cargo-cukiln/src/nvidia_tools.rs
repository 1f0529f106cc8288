//! `cargo cukiln debug`, `profile` and `sanitize`, which build for a tool and then do as `cukiln` does.

use std::os::unix::process::CommandExt;

use clap::ValueEnum;
use cukiln_cli::tools::{self, Job};
use cukiln_io::files;

use crate::Result;
use crate::cargo::{self, Build};
use crate::options::Options;

/// Names the file that lists the sources for the runner. Cargo would print them all on its command line.
const SOURCES_VARIABLE: &str = "CUKILN_CARGO_SOURCES";

/// The arguments of each of the three.
#[derive(clap::Args)]
pub struct Arguments {
    /// An argument for the tool, such as --kernel-name=step; it may be repeated
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    tool_arg: Vec<String>,
    #[command(flatten)]
    options: Options,
}

/// Becomes `cargo run`, with this program as the runner.
pub fn run(job: Job, Arguments { tool_arg, mut options }: Arguments) -> Result {
    // Before a build that could take minutes.
    job.tool()?;
    options.line_info |= job != Job::Debug;
    options.no_panic_reports |= job == Job::Profile;
    let is_debug_asked = !options.debug_crates.is_empty();
    let mut build = Build::prepare("run", options)?;
    let debug_crates = &mut build.settings.debug_crates;
    match job {
        Job::Debug if debug_crates.is_empty() => debug_crates.push("*".to_owned()),
        // Those of Cargo.toml would make it a profile of other code.
        Job::Profile if !is_debug_asked => debug_crates.clear(),
        _ => {}
    }

    let name = job.to_possible_value().ok_or("the job has no name")?;
    let this = std::env::current_exe()?;
    let mut runner =
        Vec::from([&this.to_string_lossy(), "cukiln", "runner", name.get_name()].map(String::from));
    runner.extend(tool_arg.iter().map(|argument| format!("--tool-arg={argument}")));
    runner.push("--".to_owned());
    // A JSON array of strings is a TOML array too.
    let setting =
        format!("target.{}.runner={}", build.settings.rust.host, serde_json::to_string(&runner)?);
    let sources = build.settings.dir.join("sources.json");
    files::write_json(&sources, &build.sources()?)?;
    let mut cargo = build.command(&["--config", &setting])?;
    Err(cargo::Error::Start(cargo.env(SOURCES_VARIABLE, sources).exec()).into())
}

/// The runner's part.
pub fn start_tool(job: Job, mut arguments: tools::Arguments) -> Result {
    let sources = files::read(std::env::var_os(SOURCES_VARIABLE).unwrap_or_default())?;
    arguments.sources.source = serde_json::from_slice(&sources)?;
    job.run(arguments)
}
