//! `cargo cukiln`: Cargo, with a wrapper around rustc that builds the kernels.
//!
//! One program has three parts to play. The user runs it; it runs Cargo, which runs it again as
//! `RUSTC_WRAPPER` for each crate; and the wrapper runs it once more for each codegen stage, so
//! that each has a process, and an LLVM, of its own.

mod archs;
mod cargo;
mod commands;
mod diagnostic;
mod install;
mod manifest;
mod new;
mod next_wrapper;
mod nvidia_tools;
mod options;
mod policy;
mod settings;
mod sources;
mod stages;
mod wheel;
mod wrapper;

use std::process::ExitCode;

use clap::Parser;
use cukiln_cli::Result;
use cukiln_plumbing::report::exit_on_error;

/// Cargo passes the subcommand's name first.
#[derive(Parser)]
#[command(name = "cargo", bin_name = "cargo")]
enum Arguments {
    /// Builds Cargo packages that have cukiln kernels
    #[command(subcommand, version, display_name = "cargo-cukiln")]
    Cukiln(commands::Command),
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().collect();
    let by_user = arguments.get(1).is_none_or(|first| first == "cukiln");
    let result = match std::env::var_os(settings::PATH_VARIABLE) {
        Some(settings) if !by_user => wrapper::run(settings.as_ref(), &arguments[1..]),
        _ => {
            let Arguments::Cukiln(command) =
                Arguments::parse_from(options::own_first::<commands::Command>(arguments));
            command.run()
        }
    };
    result.unwrap_or_else(|error| exit_on_error(Err(error)))
}
