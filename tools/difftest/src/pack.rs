//! The folder that holds a run: all that a GPU host needs besides its driver.

use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};

use cukiln_formats::arch::Arch;
use cukiln_io::files;
use serde::{Deserialize, Serialize};

use crate::case::Case;
use crate::result::Result;
use crate::support::{Output, SLOTS};

/// A digest of each slot over all threads. Only the program that made a pack reads it, from a copy
/// of itself in there, so the hash need not be stable.
pub type Digests = [u64; SLOTS];

pub fn digests(outputs: &[Output]) -> Digests {
    std::array::from_fn(|slot| {
        let mut hasher = DefaultHasher::new();
        outputs.iter().for_each(|output| hasher.write_u64(output[slot]));
        hasher.finish()
    })
}

#[derive(Serialize, Deserialize)]
pub struct Kernel {
    pub case: Case,
    pub entry: String,
    /// What the host computed.
    pub expected: Digests,
}

/// One PTX module. Its files are `NAME.ptx`, `NAME.lowered.json` and, for the simulator, `NAME.ll`.
#[derive(Serialize, Deserialize)]
pub struct Batch {
    pub name: String,
    pub kernels: Vec<Kernel>,
}

#[derive(Serialize, Deserialize)]
pub struct Index {
    pub version: u32,
    pub arch: Arch,
    /// What `rustc --version` printed.
    pub rust: String,
    /// The name of each toolkit whose assembler is in the folder.
    pub toolkits: Vec<String>,
    pub batches: Vec<Batch>,
    /// The kernels that codegen failed on, with what it said.
    pub unbuilt: Vec<(Case, String)>,
}

#[derive(Clone)]
pub struct Pack(pub PathBuf);

impl Pack {
    pub fn file(&self, batch: &str, extension: &str) -> PathBuf {
        self.0.join(format!("{batch}.{extension}"))
    }

    pub fn assembler(&self, number: usize) -> PathBuf {
        self.0.join(format!("ptxas.{number}"))
    }

    pub fn index_path(&self) -> PathBuf {
        self.0.join("index.json")
    }

    pub fn index(&self) -> Result<Index> {
        Ok(files::read_json(self.index_path())?)
    }

    /// The folder of the running program, which a pack has a copy of.
    pub fn around_this_program() -> Result<Self> {
        Ok(Self(std::env::current_exe()?.parent().unwrap_or(Path::new(".")).to_owned()))
    }
}
