//! The codegen stage of cukiln: from rustc's bitcode to PTX.

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    cukiln_formats::report::exit_on_error(cukiln_codegen::Command::parse().run())
}
