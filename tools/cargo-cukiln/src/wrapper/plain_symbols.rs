//! The symbols of a library that do not name it, such as those of its `#[no_mangle]` functions.
//!
//! Cargo starts a library's dependents before its rlib is written, so a lock makes them wait for the list.

use std::fs::File;
use std::io::{self, Write};

use cukiln_io::files::{self, FileError};
use object::read::archive::ArchiveFile;

use super::unit::Unit;
use crate::Result;

const EXTENSION: &str = "symbols";

/// A list that is still to be written.
pub struct Pending(File);

impl Pending {
    pub fn new(unit: &Unit) -> Result<Self> {
        let path = unit.file(EXTENSION);
        let locked = File::create(&path).and_then(|file| file.lock().map(|()| file));
        Ok(Self(locked.map_err(|error| FileError::Write(path, error))?))
    }

    /// Once the host pass has ended.
    pub fn write(mut self, unit: &Unit) -> Result {
        let Some(rlib) = files::read_if_present(unit.rlib())? else { return Ok(()) };
        let mut list = Vec::new();
        for symbol in ArchiveFile::parse(&*rlib)?.symbols()?.into_iter().flatten() {
            let name = symbol?.name();
            if !name.starts_with(b"_R") && !name.starts_with(b"_ZN") {
                list.extend(name.iter().chain(b"\n"));
            }
        }
        Ok(self
            .0
            .write_all(&list)
            .map_err(|error| FileError::Write(unit.file(EXTENSION), error))?)
    }
}

/// Whether a library defines one of `wanted`.
pub fn has_any(unit: &Unit, wanted: &[&str]) -> Result<bool> {
    let path = unit.file(EXTENSION);
    let read = || {
        let file = File::open(&path)?;
        file.lock_shared()?;
        io::read_to_string(file)
    };
    let list = read().map_err(|error| FileError::Read(path.clone(), error))?;
    Ok(list.lines().any(|name| wanted.contains(&name)))
}
