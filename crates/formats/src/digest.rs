//! BLAKE3 for cukiln's own content, SHA-256 for what other tools must be able to check.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::files::FileError;

/// The BLAKE3 digest of `bytes`, in hex.
pub fn blake3_hex(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_string()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digests_match_the_published_vectors() {
        assert!(blake3_hex(b"").starts_with("af1349b9f5f9a1a6"));
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "abc").unwrap();
        assert!(sha256_file(&file).unwrap().starts_with("ba7816bf8f01cfea"));
    }
}
