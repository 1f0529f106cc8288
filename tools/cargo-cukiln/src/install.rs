//! `cargo cukiln install`, whose package may be one that Cargo has yet to download.

use std::path::{self, Path};
use std::process::ExitCode;

use crate::Result;
use crate::cargo::{self, Build, Workspace};
use crate::options::{Options, take_value};

pub fn run(mut options: Options) -> Result<ExitCode> {
    let scratch;
    let workspace = if let Some(package) = take_value(&mut options.cargo.clone(), "--path") {
        let manifest = Path::new(&package).join("Cargo.toml");
        Workspace::of_manifest(Some(manifest.into()), &mut options.cargo)?
    } else {
        scratch = tempfile::Builder::new().prefix("cukiln-install").tempdir()?;
        let chosen = take_value(&mut options.cargo, "--target-dir");
        let chosen = chosen.or_else(|| std::env::var_os("CARGO_TARGET_DIR"));
        Workspace::unknown(path::absolute(chosen.as_deref().unwrap_or(scratch.path().as_ref()))?)?
    };
    let mut cargo = Build::in_workspace("install", options, &workspace)?.command(&[])?;
    let status = cargo.status().map_err(cargo::Error::Start)?;
    Ok(status.code().and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, Into::into))
}
