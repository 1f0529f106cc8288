//! What a worker's action wrote for each shard in its last run.
//!
//! Bazel empties an action's output folder before it runs, and may give the action to any worker. So
//! the results lie in a folder beside that one, each under the digest of all that it was made from.

use std::error::Error;
use std::path::{Path, PathBuf};

use cukiln_formats::digest::blake3_hex;
use cukiln_io::files::{self, FileError};

use crate::stage::Outcome;

/// The file of an entry that is written last, with the digest of the others.
const SEAL: &str = "seal";

pub(crate) struct Kept(PathBuf);

/// Copies files into a folder, and gives the digest of their names and contents.
fn copy(sources: &[PathBuf], folder: &Path) -> Result<String, FileError> {
    let mut digests = String::new();
    for source in sources {
        let (name, bytes) = (source.file_name().unwrap_or_default(), files::read(source)?);
        files::write_atomic(folder.join(name), &bytes)?;
        digests += &format!("{name:?} {}\n", blake3_hex(&bytes));
    }
    Ok(digests)
}

impl Kept {
    pub(crate) fn beside(outputs: &Path) -> Self {
        Self(outputs.with_added_extension("kept"))
    }

    /// Copies the files of `key` into `outputs`, and says whether they were there and whole.
    pub(crate) fn restore(&self, key: &str, outputs: &Path) -> Result<bool, Box<dyn Error>> {
        let entry = self.0.join(key);
        let Some(seal) = files::read_if_present(entry.join(SEAL))? else { return Ok(false) };
        let mut sources = files::list(entry)?;
        sources.retain(|file| !file.ends_with(SEAL));
        Ok(copy(&sources, outputs)?.as_bytes() == seal)
    }

    pub(crate) fn store(&self, key: &str, outputs: &[PathBuf]) -> Outcome {
        let entry = self.0.join(key);
        files::remove_dir(&entry)?;
        files::create_dir(&entry)?;
        Ok(files::write_atomic(entry.join(SEAL), copy(outputs, &entry)?.as_bytes())?)
    }

    /// Forgets all but `keys`.
    pub(crate) fn retain(&self, keys: &[String]) -> Outcome {
        let mut stale = files::list(&self.0)?;
        stale.retain(|entry| !keys.iter().any(|key| entry.ends_with(key)));
        Ok(stale.iter().try_for_each(files::remove_dir)?)
    }
}
