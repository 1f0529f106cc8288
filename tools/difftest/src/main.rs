//! The differential tester. docs/correctness.md is its manual.

mod build;
mod case;
mod commands;
mod compare;
mod generate;
mod pack;
mod program;
mod reduce;
mod result;
mod source;
// The generated programs use the rest of it.
#[allow(dead_code)]
mod support;
mod types;
mod worker;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    cukiln_plumbing::report::exit_on_error(commands::Command::parse().run())
}
