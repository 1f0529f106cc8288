//! The files of a Rust toolchain that codegen reads.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Error;

/// A Rust toolchain.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Rust {
    /// What `rustc --version` prints.
    pub version: String,
    /// The triple that it runs on.
    pub host: String,
    /// Its libLLVM, or the one in `CUKILN_LLVM`.
    pub llvm: PathBuf,
    /// The rlibs of the host's standard library, sorted.
    pub std: Vec<PathBuf>,
    /// Where `rust-src` puts that library's sources. If they are there, rustc names them by this path.
    pub std_sources: PathBuf,
    /// What it calls that folder otherwise: `/rustc/COMMIT`.
    pub std_name: String,
}

impl Rust {
    /// The toolchain of the rustc in `RUSTC`, else of the one on `PATH`.
    pub fn from_env() -> Result<Self, Error> {
        let rustc = PathBuf::from(std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
        let facts =
            ask(&rustc, &["--print=sysroot", "--print=target-libdir", "--print=host-tuple"])?;
        let [sysroot, libraries, host] = facts.lines().collect::<Vec<_>>()[..] else {
            return Err(Error::Rustc(rustc, format!("it printed {facts:?}")));
        };
        let lib = Path::new(sysroot).join("lib");
        // `libLLVM-NN.so`, beside it, is a linker script.
        let own = || files_in(&lib, |name| name.starts_with("libLLVM.so.")).pop();
        // Its run path counts from its own folder, and not from that of a link to it.
        let real = |path: std::ffi::OsString| std::fs::canonicalize(&path).unwrap_or(path.into());
        let llvm = std::env::var_os("CUKILN_LLVM").map(real).or_else(own);
        let details = ask(&rustc, &["--version", "--verbose"])?;
        let commit = details.lines().find_map(|line| line.strip_prefix("commit-hash: "));
        let sources = lib.join("rustlib/src/rust");
        Ok(Self {
            version: details.lines().next().unwrap_or_default().to_owned(),
            // rustc follows this one link.
            std_sources: fs::read_link(&sources).unwrap_or(sources),
            std_name: format!("/rustc/{}", commit.unwrap_or("unknown")),
            host: host.to_owned(),
            llvm: llvm.ok_or(Error::NoLlvm(lib))?,
            std: files_in(Path::new(libraries), |name| name.ends_with(".rlib")),
        })
    }
}

fn ask(rustc: &Path, arguments: &[&str]) -> Result<String, Error> {
    let failed = |why| Error::Rustc(rustc.to_owned(), why);
    let text = |bytes| String::from_utf8_lossy(bytes).trim_end().to_owned();
    let output =
        Command::new(rustc).args(arguments).output().map_err(|it| failed(it.to_string()))?;
    if output.status.success() {
        Ok(text(&output.stdout))
    } else {
        Err(failed(text(&output.stderr)))
    }
}

fn files_in(dir: &Path, wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let entries = entries.filter(|entry| wanted(&entry.file_name().to_string_lossy()));
    let mut files: Vec<_> = entries.map(|entry| entry.path()).collect();
    files.sort();
    files
}
