//! Whole-file reads within a limit, and atomic writes, with errors that name the file.

use std::fs::{self, File, Permissions};
use std::io::{self, BufReader, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use cukiln_formats::json::{self, JsonError};
use cukiln_formats::limits::{self, Limit};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

/// A file that could not be read or written.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    /// The system refused to read it.
    #[error("cannot read {0}: {1}")]
    Read(PathBuf, #[source] io::Error),
    /// The system refused to write it.
    #[error("cannot write {0}: {1}")]
    Write(PathBuf, #[source] io::Error),
    /// It is larger than a file of its kind may be.
    #[error("cannot read {0}: {1}")]
    TooLarge(PathBuf, #[source] Limit),
    /// It is not the JSON that was expected.
    #[error("cannot read {0}: {1}")]
    Json(PathBuf, #[source] JsonError),
}

/// The bytes of a file, of a kind that has no lower limit.
pub fn read(path: impl AsRef<Path>) -> Result<Vec<u8>, FileError> {
    read_within(path, limits::FILE)
}

/// The bytes of a file. One that is too large is refused before any memory is taken for it.
pub fn read_within(path: impl AsRef<Path>, limit: Limit) -> Result<Vec<u8>, FileError> {
    let mut bytes = Vec::new();
    consume(path.as_ref(), limit, |mut file, len| {
        bytes.try_reserve_exact(len as usize)?;
        Ok(file.read_to_end(&mut bytes)? as u64)
    })?;
    Ok(bytes)
}

/// Gives `reader` a file that ends just past the limit, and the length that it should have.
/// `reader` returns how much it read.
fn consume(
    path: &Path,
    limit: Limit,
    reader: impl FnOnce(io::Take<File>, u64) -> io::Result<u64>,
) -> Result<(), FileError> {
    let unreadable = |error| FileError::Read(path.to_owned(), error);
    let too_large = |limit| FileError::TooLarge(path.to_owned(), limit);
    let file = File::open(path).map_err(unreadable)?;
    let metadata = file.metadata().map_err(unreadable)?;
    let is_stream = !metadata.is_file() && limits::STREAM.bytes < limit.bytes;
    let limit = if is_stream { limits::STREAM } else { limit };
    limit.check(metadata.len()).map_err(too_large)?;
    let len = reader(file.take(limit.bytes + 1), metadata.len()).map_err(unreadable)?;
    limit.check(len).map_err(too_large)
}

/// The text of a file.
pub fn read_text(path: impl AsRef<Path>) -> Result<String, FileError> {
    read_text_within(path, limits::FILE)
}

/// The text of a file, of a kind that has a limit of its own.
pub fn read_text_within(path: impl AsRef<Path>, limit: Limit) -> Result<String, FileError> {
    let path = path.as_ref();
    String::from_utf8(read_within(path, limit)?).map_err(|error| {
        FileError::Read(path.to_owned(), io::Error::new(io::ErrorKind::InvalidData, error))
    })
}

/// The bytes of a file, or `None` where there is no such file.
pub fn read_if_present(path: impl AsRef<Path>) -> Result<Option<Vec<u8>>, FileError> {
    if_present(read(path))
}

/// What was read, or `None` where there is no such file.
pub fn if_present<T>(result: Result<T, FileError>) -> Result<Option<T>, FileError> {
    match result {
        Err(FileError::Read(_, error)) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

/// A JSON file whose `version` this build knows.
pub fn read_json<T: DeserializeOwned>(path: impl AsRef<Path>) -> Result<T, FileError> {
    let path = path.as_ref();
    json::parse(&read_within(path, limits::JSON)?)
        .map_err(|error| FileError::Json(path.to_owned(), error))
}

/// The SHA-256 of a file, in hex.
pub fn sha256_file(path: impl AsRef<Path>) -> Result<String, FileError> {
    let mut hasher = Sha256::new();
    consume(path.as_ref(), limits::FILE, |file, _| {
        io::copy(&mut BufReader::with_capacity(1 << 18, file), &mut hasher)
    })?;
    Ok(format!("{:x}", hasher.finalize()))
}

/// Replaces a file in one step: a reader finds the old bytes or the new, never a part.
pub fn write_atomic(path: impl AsRef<Path>, bytes: &[u8]) -> Result<(), FileError> {
    let path = path.as_ref();
    let write = || {
        // A temporary file's default mode is 0600. Ask for 0666, which the umask then narrows as for
        // any new file.
        let mut file = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(path.parent().unwrap_or(path))?;
        file.write_all(bytes)?;
        file.persist(path)?;
        Ok(())
    };
    write().map_err(|error| FileError::Write(path.to_owned(), error))
}

/// Replaces a file with one line of JSON, in one step.
pub fn write_json(path: impl AsRef<Path>, value: &impl Serialize) -> Result<(), FileError> {
    let mut bytes = json::to_bytes(value);
    bytes.push(b'\n');
    write_atomic(path, &bytes)
}

/// Creates a folder and those above it.
pub fn create_dir(path: impl AsRef<Path>) -> Result<(), FileError> {
    let path = path.as_ref();
    fs::create_dir_all(path).map_err(|error| FileError::Write(path.to_owned(), error))
}

/// What a folder holds, in order.
pub fn list(path: impl AsRef<Path>) -> Result<Vec<PathBuf>, FileError> {
    let path = path.as_ref();
    let list =
        || fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>();
    let mut entries = list().map_err(|error| FileError::Read(path.to_owned(), error))?;
    entries.sort();
    Ok(entries)
}

/// Removes a folder and all in it, if there is one.
pub fn remove_dir(path: impl AsRef<Path>) -> Result<(), FileError> {
    let path = path.as_ref();
    match fs::remove_dir_all(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(FileError::Write(path.to_owned(), error))
        }
        _ => Ok(()),
    }
}

/// Removes a file, if there is one.
pub fn remove(path: impl AsRef<Path>) -> Result<(), FileError> {
    let path = path.as_ref();
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(FileError::Write(path.to_owned(), error))
        }
        _ => Ok(()),
    }
}

/// The folder for downloads and other caches: `$CUKILN_CACHE`, else `cukiln` under
/// `$XDG_CACHE_HOME` or `~/.cache`.
pub fn cache_dir() -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|dir| !dir.is_empty()).map(PathBuf::from);
    let general = || variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    variable("CUKILN_CACHE").or_else(|| Some(general()?.join("cukiln")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_replaces_the_file_and_leaves_nothing_beside_it() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("out");
        write_atomic(&path, b"old").unwrap();
        write_atomic(&path, b"new").unwrap();
        assert_eq!(read(&path).unwrap(), b"new");
        assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 1);
    }

    #[test]
    fn the_digest_matches_the_published_vector() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "abc").unwrap();
        assert!(sha256_file(&file).unwrap().starts_with("ba7816bf8f01cfea"));
    }

    #[test]
    fn errors_name_the_file() {
        let path = "/no/such/folder/file";
        assert!(read(path).unwrap_err().to_string().contains(path));
        assert!(write_atomic(path, b"").unwrap_err().to_string().contains(path));
        assert_eq!(read_if_present(path).unwrap(), None);
    }
}
