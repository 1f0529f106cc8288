//! The `cukiln` command.

use std::process::ExitCode;

use clap::Parser;

/// Looks inside, verifies and compares GPU code built with cukiln.
#[derive(Parser)]
#[command(name = "cukiln", version)]
struct Arguments {
    #[command(subcommand)]
    command: cukiln_cli::Command,
}

fn main() -> ExitCode {
    cukiln_plumbing::report::exit_on_error(Arguments::parse().command.run())
}
