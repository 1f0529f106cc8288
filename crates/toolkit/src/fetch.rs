//! Downloads wheels with pip, so that the user's mirror settings apply, and unpacks them.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use cukiln_formats::digest::blake3_hex;
use cukiln_formats::json;
use cukiln_io::files::{self, FileError};
use tempfile::TempDir;

use crate::{Error, Pin, Wheel};

impl Pin {
    /// Where [`Self::fetch`] puts this release. The folder exists once it is whole.
    pub fn root(&self) -> Result<PathBuf, Error> {
        Ok(self.root_in(&files::cache_dir().ok_or(Error::NoCache)?))
    }

    /// The folder that holds this release's `files` and `headers`, fetched with progress on standard
    /// error the first time.
    pub fn fetch(&self) -> Result<PathBuf, Error> {
        self.fetch_into(&files::cache_dir().ok_or(Error::NoCache)?)
    }

    /// Unpacks under `dir` a program of nvcc's wheel that [`Self::fetch`] does not keep.
    pub(crate) fn unpack_program(&self, name: &str, dir: &Path) -> Result<PathBuf, Error> {
        const EXTRACT: &str =
            "import sys, zipfile; zipfile.ZipFile(sys.argv[1]).extract(*sys.argv[2:])";
        let cache = files::cache_dir().ok_or(Error::NoCache)?;
        files::create_dir(&cache)?;
        let member = Path::new(&self.files["ptxas"]).with_file_name(name);
        for wheel in self.wheels.iter().filter(|wheel| wheel.name.contains("nvcc")) {
            let mut python = Command::new("python3");
            python.args(["-c", EXTRACT]).arg(wheel.fetch(&cache)?).arg(&member).arg(dir);
            run(&mut python, &format!("unpack {name}"))?;
        }
        let program = dir.join(member);
        fs::set_permissions(&program, Permissions::from_mode(0o755)).map_err(at(&program))?;
        Ok(program)
    }

    fn root_in(&self, cache: &Path) -> PathBuf {
        let recipe = json::to_bytes(&(&self.wheels, &self.files, &self.headers));
        cache.join("toolkits").join(&blake3_hex(&recipe)[..16])
    }

    fn fetch_into(&self, cache: &Path) -> Result<PathBuf, Error> {
        let root = self.root_in(cache);
        if root.is_dir() {
            return Ok(root);
        }
        files::create_dir(cache.join("toolkits"))?;
        // The lock only saves a second download. The rename below keeps a partial folder unseen.
        let lock = root.with_extension("lock");
        let _lock = File::create(&lock).and_then(|it| it.lock().map(|()| it)).map_err(at(&lock))?;
        if root.is_dir() {
            return Ok(root);
        }
        let scratch = scratch_dir(cache)?;
        let (all, kept) = (scratch.path().join("all"), scratch.path().join("kept"));
        for wheel in &self.wheels {
            let file = wheel.fetch(cache)?;
            eprintln!("{:>12} {} {}", "Unpacking", wheel.name, wheel.version);
            unpack(&file, &all)?;
        }
        for file in self.files.values().chain(&self.headers) {
            let (from, to) = (all.join(file), kept.join(file));
            files::create_dir(to.parent().unwrap_or(&kept))?;
            fs::rename(&from, to).map_err(|error| FileError::Read(from, error))?;
        }
        // Python's zipfile does not restore permissions.
        if let Some(assembler) = self.files.get("ptxas").map(|file| kept.join(file)) {
            fs::set_permissions(&assembler, Permissions::from_mode(0o755))
                .map_err(at(&assembler))?;
        }
        fs::rename(kept, &root).map_err(at(&root))?;
        Ok(root)
    }
}

impl Wheel {
    /// Its file among the downloads that Bazel, Nix and Cargo share.
    fn fetch(&self, cache: &Path) -> Result<PathBuf, Error> {
        let path = cache.join("downloads").join(&self.sha256);
        if files::sha256_file(&path).is_ok_and(|digest| digest == self.sha256) {
            return Ok(path);
        }
        let scratch = scratch_dir(cache)?;
        let name = format!("{}=={}", self.name, self.version);
        let file = download(&name, scratch.path())?;
        self.admit(&file, &path)?;
        Ok(path)
    }

    fn admit(&self, file: &Path, path: &Path) -> Result<(), Error> {
        let found = files::sha256_file(file)?;
        if found != self.sha256 {
            let name = format!("{} {}", self.name, self.version);
            return Err(Error::Digest { name, expected: self.sha256.clone(), found });
        }
        files::create_dir(path.parent().unwrap_or(path))?;
        Ok(fs::rename(file, path).map_err(at(path))?)
    }
}

/// Downloads the wheel that meets a pip requirement into the empty folder `dir`.
fn download(requirement: &str, dir: &Path) -> Result<PathBuf, Error> {
    eprintln!("{:>12} {requirement}", "Downloading");
    let task = format!("download {requirement}");
    let options = ["--no-deps", "--only-binary=:all:", "--disable-pip-version-check"];
    let mut pip = python("pip");
    run(pip.arg("download").args(options).arg("--dest").arg(dir).args(["--", requirement]), &task)?;
    let file = fs::read_dir(dir).ok().and_then(|mut files| files.next()?.ok());
    Ok(file.ok_or_else(|| Error::Python(task, "pip saved no file".to_owned()))?.path())
}

/// Unpacks a wheel into `dir`.
fn unpack(wheel: &Path, dir: &Path) -> Result<(), Error> {
    let task = format!("unpack {}", wheel.display());
    run(python("zipfile").arg("--extract").arg(wheel).arg(dir), &task)
}

fn python(module: &str) -> Command {
    let mut command = Command::new("python3");
    command.args(["-m", module]).stdout(io::stderr());
    command
}

fn run(command: &mut Command, task: &str) -> Result<(), Error> {
    match command.status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(Error::Python(task.to_owned(), format!("python3 ended with {status}"))),
        Err(error) => Err(Error::Python(task.to_owned(), format!("cannot run python3: {error}"))),
    }
}

fn scratch_dir(cache: &Path) -> Result<TempDir, FileError> {
    TempDir::new_in(cache).map_err(at(cache))
}

fn at(path: &Path) -> impl Fn(io::Error) -> FileError {
    |error| FileError::Write(path.to_owned(), error)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_download_that_is_not_the_pinned_file_is_refused_by_name() {
        let dir = TempDir::new().unwrap();
        let (file, kept) = (dir.path().join("some.whl"), dir.path().join("downloads/kept"));
        fs::write(&file, "tampered").unwrap();
        let mut wheel = crate::Cuda::pinned().pin(None).unwrap().wheels[0].clone();
        let error = wheel.admit(&file, &kept).unwrap_err().to_string();
        assert!(error.starts_with(&wheel.name) && error.contains(&wheel.sha256), "{error}");
        assert!(!kept.exists());

        wheel.sha256 = files::sha256_file(&file).unwrap();
        wheel.admit(&file, &kept).unwrap();
        assert_eq!(fs::read(kept).unwrap(), b"tampered");
    }
}
