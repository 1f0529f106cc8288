//! Hashes a large library once for all the stages that record its digest, as that takes longer than
//! many of those stages do.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use cukiln_io::files;
use cukiln_plumbing::report;

/// Writes the SHA-256 of a file.
#[derive(Parser)]
#[command(name = "cukiln-digest", version)]
struct Arguments {
    /// The file to hash
    input: PathBuf,
    /// Where to write the digest, in hex
    output: PathBuf,
}

fn main() -> ExitCode {
    let Arguments { input, output } = Arguments::parse();
    let digest = files::sha256_file(input);
    report::exit_on_error(digest.and_then(|digest| files::write_atomic(output, digest.as_bytes())))
}
