//! Whole-file reads and atomic writes, with errors that name the file.

use std::fs::{self, File, Permissions};
use std::io::{self, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use cukiln_formats::json::{self, JsonError};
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
    /// It is not the JSON that was expected.
    #[error("cannot read {0}: {1}")]
    Json(PathBuf, #[source] JsonError),
}

/// The bytes of a file.
pub fn read(path: impl AsRef<Path>) -> Result<Vec<u8>, FileError> {
    let path = path.as_ref();
    fs::read(path).map_err(|error| FileError::Read(path.to_owned(), error))
}

/// The text of a file.
pub fn read_text(path: impl AsRef<Path>) -> Result<String, FileError> {
    let path = path.as_ref();
    fs::read_to_string(path).map_err(|error| FileError::Read(path.to_owned(), error))
}

/// The bytes of a file, or `None` where there is no such file.
pub fn read_if_present(path: impl AsRef<Path>) -> Result<Option<Vec<u8>>, FileError> {
    match read(path) {
        Err(FileError::Read(_, error)) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

/// A JSON file whose `version` this build knows.
pub fn read_json<T: DeserializeOwned>(path: impl AsRef<Path>) -> Result<T, FileError> {
    let path = path.as_ref();
    json::parse(&read(path)?).map_err(|error| FileError::Json(path.to_owned(), error))
}

/// The SHA-256 of a file, in hex.
pub fn sha256_file(path: impl AsRef<Path>) -> Result<String, FileError> {
    let path = path.as_ref();
    let mut hasher = Sha256::new();
    File::open(path)
        .and_then(|file| io::copy(&mut BufReader::with_capacity(1 << 18, file), &mut hasher))
        .map_err(|error| FileError::Read(path.to_owned(), error))?;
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
