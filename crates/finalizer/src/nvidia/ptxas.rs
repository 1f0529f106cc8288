//! ptxas: one PTX module, as a whole program, to a cubin.

use std::path::Path;
use std::process::{Command, Stdio};

use cukiln_io::files::{self, FileError};
use tempfile::TempDir;

use super::{Input, Output, with_fixed_times};
use crate::{Error, Tool};

const SOURCE: &str = "cukiln-input.ptx";
const CUBIN: &str = "cukiln-output.cubin";

/// Assembles `input` in a folder of its own, under fixed names, so that no path reaches the cubin.
pub fn assemble(ptxas: &Path, options: &[String], input: Input<'_>) -> Result<Output, Error> {
    let unusable = |error| Error::ToolUnusable(Tool::Ptxas, ptxas.to_owned(), format!("{error}"));
    let dir = TempDir::new().map_err(|error| FileError::Write(std::env::temp_dir(), error))?;
    files::write_atomic(dir.path().join(SOURCE), &with_fixed_times(input.bytes))?;
    let output = Command::new(std::path::absolute(ptxas).map_err(unusable)?)
        .args(options)
        .args([SOURCE, "-o", CUBIN])
        .current_dir(&dir)
        .stdin(Stdio::null())
        .output()
        .map_err(unusable)?;
    let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
        .trim_end()
        .replace(SOURCE, &input.name.to_string_lossy());
    let (code, log) = match output.status.code() {
        Some(0) => return Ok(Output { bytes: files::read(dir.path().join(CUBIN))?, log }),
        Some(code) => (code, log),
        None => (-1, format!("{log}\nit ended with {}", output.status)),
    };
    Err(Error::ToolFailed { tool: Tool::Ptxas, code, log })
}
