//! What a worker runs.

use std::error::Error;
use std::ffi::OsString;

pub(crate) type Outcome = Result<(), Box<dyn Error>>;
/// Runs a stage with a whole command line.
pub(crate) type Stage<'a> = dyn Fn(Vec<OsString>) -> Outcome + Sync + 'a;
