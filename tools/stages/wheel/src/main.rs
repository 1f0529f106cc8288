//! The wheel stage.

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use cukiln_plumbing::report;

/// Packs a library that exports functions to Python, and its project's Python files, into a wheel.
#[derive(Parser)]
#[command(name = "cukiln-wheel", version)]
struct Arguments {
    /// The project's pyproject.toml
    #[arg(long, value_name = "FILE")]
    pyproject: PathBuf,
    /// The linked library
    #[arg(long, value_name = "FILE")]
    library: PathBuf,
    /// A file of the wheel, and where it is now [default: all in the project's folder `python`]
    #[arg(long, num_args = 2, value_names = ["NAME", "FILE"])]
    source: Vec<String>,
    /// The folder to write to. The wheel's name says which glibc it needs.
    #[arg(long, value_name = "DIR")]
    output_dir: PathBuf,
}

fn run(
    Arguments { pyproject, library, source, output_dir }: Arguments,
) -> Result<(), Box<dyn Error>> {
    let sources = if source.is_empty() {
        cukiln_wheel::sources_in(&pyproject.with_file_name(cukiln_wheel::FOLDER))?
    } else {
        source.chunks(2).map(|pair| (pair[0].clone(), pair[1].clone().into())).collect()
    };
    cukiln_wheel::pack(&pyproject, &sources, &library, &output_dir).map(drop)
}

fn main() -> ExitCode {
    report::exit_on_error(run(Arguments::parse()))
}
