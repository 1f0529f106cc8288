//! Images that were finalized at load, kept on disk for the next run.
//!
//! An entry is one file, named by its key and replaced in one step, so processes need no lock and
//! a kill leaves at most a temporary file, which is evicted like any other. The file starts with a
//! digest of its key and content: a damaged or misplaced entry is a miss, and is then replaced.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cukiln_formats::digest::blake3_hex;
use cukiln_formats::limits::Limit;
use cukiln_io::files::{self, FileError};

const DEFAULT_LIMIT: u64 = 256 << 20;

/// A folder of bounded size. A failure to use it, as in a read-only home, only costs time.
#[derive(Clone, Debug)]
pub struct Cache {
    dir: PathBuf,
    limit: u64,
}

impl Cache {
    /// A cache in `dir` that stays under `limit` bytes by removing the least recently used files.
    pub fn new(dir: impl Into<PathBuf>, limit: u64) -> Self {
        Self { dir: dir.into(), limit }
    }

    /// 256 MiB in `finalized` under cukiln's cache folder, or `None` for a user with no home.
    pub fn from_env() -> Option<Self> {
        Some(Self::new(files::cache_dir()?.join("finalized"), DEFAULT_LIMIT))
    }

    /// Its folder.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// What was put under `key`, which must be a plain file name.
    pub fn get(&self, key: &str) -> Option<Vec<u8>> {
        let path = self.dir.join(key);
        let entry =
            files::read_within(&path, Limit { what: "the cache", bytes: self.limit }).ok()?;
        let (stored, content) = entry.split_at_checked(2 * 32)?;
        if stored != seal(key, content).as_bytes() {
            return None;
        }
        File::open(path).and_then(|file| file.set_modified(SystemTime::now())).ok();
        Some(content.to_vec())
    }

    /// Keeps `content` under `key`, unless it alone is over the limit.
    pub fn put(&self, key: &str, content: &[u8]) {
        let entry = [seal(key, content).as_bytes(), content].concat();
        if entry.len() as u64 <= self.limit && files::create_dir(&self.dir).is_ok() {
            files::write_atomic(self.dir.join(key), &entry).ok();
            self.evict();
        }
    }

    /// The SHA-256 of a tool, which is read again only after it has changed.
    ///
    /// Hashing one of NVIDIA's libraries takes longer than most links, so without this a cache hit
    /// would save no time.
    pub fn file_digest(&self, path: &Path) -> Result<String, FileError> {
        let file = fs::metadata(path).map_err(|error| FileError::Read(path.to_owned(), error))?;
        let identity = (path, file.dev(), file.ino(), file.len(), file.ctime(), file.ctime_nsec());
        let key = format!("{}.sha256", blake3_hex(format!("{identity:?}").as_bytes()));
        if let Some(digest) = self.get(&key).and_then(|digest| String::from_utf8(digest).ok()) {
            return Ok(digest);
        }
        let digest = files::sha256_file(path)?;
        self.put(&key, digest.as_bytes());
        Ok(digest)
    }

    fn evict(&self) {
        let entries = fs::read_dir(&self.dir).into_iter().flatten().flatten();
        let mut entries: Vec<_> = entries
            .filter_map(|entry| {
                let file = entry.metadata().ok()?;
                Some((file.modified().ok()?, file.len(), entry.path()))
            })
            .collect();
        entries.sort();
        let mut total = 0;
        for (_, len, path) in entries.iter().rev() {
            total += len;
            if total > self.limit {
                // Ignore a failure: another process may have removed the file first.
                fs::remove_file(path).ok();
            }
        }
    }
}

fn seal(key: &str, content: &[u8]) -> String {
    blake3_hex(format!("cukiln cache v1 {key} {}", blake3_hex(content)).as_bytes())
}
