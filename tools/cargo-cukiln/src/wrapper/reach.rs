//! The crates that a target folder's kernels have been seen to reach.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::PathBuf;

use cukiln_formats::stage::VERSION;
use cukiln_io::files::{self, FileError};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::settings::Settings;

/// Each time that the set grows, the crates above the new ones have their device passes again. Past
/// this many times, it is cheaper to give every crate one.
const MAX_GROWTHS: usize = 4;
const ANY_CRATE: &str = "*";

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    version: u32,
    names: BTreeSet<String>,
    growths: usize,
}

/// While one wrapper holds it, the others wait.
pub struct Reach {
    stored: Stored,
    path: PathBuf,
    _lock: File,
}

impl Reach {
    /// Unless the build `can_skip` crates, it holds all.
    pub fn lock(settings: &Settings, can_skip: bool) -> Result<Self> {
        let [path, lock] = ["reach.json", "reach.lock"].map(|name| settings.dir.join(name));
        let locked = File::create(&lock).and_then(|file| file.lock().map(|()| file));
        let _lock = locked.map_err(|error| FileError::Write(lock, error))?;
        // To lose it costs only time.
        let mut stored: Stored = files::read_json(&path).unwrap_or_default();
        if !can_skip {
            stored.names.insert(ANY_CRATE.to_owned());
        }
        Ok(Self { stored, path, _lock })
    }

    pub fn has(&self, name: &str) -> bool {
        name == "cukiln" || [name, ANY_CRATE].iter().any(|it| self.stored.names.contains(*it))
    }

    pub fn add(&mut self, names: &BTreeSet<String>) -> Result {
        if names.iter().all(|name| self.has(name)) {
            return Ok(());
        }
        let stored = &mut self.stored;
        (stored.version, stored.growths) = (VERSION, stored.growths + 1);
        stored.names.extend(names.iter().cloned());
        stored.names.extend((stored.growths > MAX_GROWTHS).then(|| ANY_CRATE.to_owned()));
        Ok(files::write_json(&self.path, stored)?)
    }
}
