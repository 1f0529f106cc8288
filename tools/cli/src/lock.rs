//! `cukiln lock`: pins the newest patch of CUDA releases.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use cukiln_finalizer::{Tool, Toolkit};
use cukiln_formats::digest::sha256_file;
use cukiln_formats::files;
use cukiln_toolkit::{Cuda, Pin, Wheel};
use serde_json::value::RawValue;

use crate::Result;

/// The arguments of `cukiln lock`.
#[derive(clap::Args)]
pub struct Arguments {
    /// The lock file; all but its `cuda` table stays as it is
    file: PathBuf,
    /// A release to refresh or add, such as 13.0 [default: all that are pinned]
    #[arg(long, value_name = "RELEASE")]
    cuda: Vec<String>,
}

/// Runs the subcommand.
pub fn run(arguments: &Arguments) -> Result {
    let Arguments { file, cuda: releases } = arguments;
    // Checks the version, and names the file in any complaint about its syntax.
    files::read_json::<serde::de::IgnoredAny>(file)?;
    let mut text = String::from_utf8(files::strip_bom(&files::read(file)?).to_vec())?;
    let (mut cuda, place) = cuda_table(&text)?;
    let releases = if releases.is_empty() {
        cuda.toolkits.keys().cloned().collect()
    } else {
        releases.clone()
    };
    for release in releases {
        let pin = resolve(&release)?;
        let changed = cuda.toolkits.insert(release.clone(), pin.clone()) != Some(pin);
        eprintln!("{:>12} CUDA {release}", if changed { "Updated" } else { "Unchanged" });
    }
    text.replace_range(place, &serde_json::to_string_pretty(&cuda)?.replace('\n', "\n  "));
    Ok(files::write_atomic(file, text.as_bytes())?)
}

/// The `cuda` table, and where it lies in the text.
fn cuda_table(text: &str) -> Result<(Cuda, Range<usize>)> {
    let tables: BTreeMap<String, &RawValue> = serde_json::from_str(text)?;
    let table = tables.get("cuda").ok_or("the lock file has no `cuda` table")?.get();
    let start = table.as_ptr().addr() - text.as_ptr().addr();
    Ok((serde_json::from_str(table)?, start..start + table.len()))
}

/// Downloads a release, and asks its own files what they are.
fn resolve(release: &str) -> Result<Pin> {
    let number = |text: &str| text.parse::<u32>().ok();
    let packages = match release
        .split_once('.')
        .and_then(|(major, minor)| number(major).zip(number(minor)))
    {
        Some((12, _)) => {
            ["nvidia-nvjitlink-cu12", "nvidia-cuda-nvcc-cu12", "nvidia-cuda-nvrtc-cu12"]
        }
        Some((13, _)) => ["nvidia-nvjitlink", "nvidia-nvvm", "nvidia-cuda-nvrtc"],
        _ => return Err(format!("{release:?} is not a CUDA 12 or 13 release, such as 13.0").into()),
    };
    let scratch = tempfile::tempdir()?;
    let root = scratch.path().join("root");
    let mut wheels = Vec::new();
    for name in packages {
        let file =
            cukiln_toolkit::download(&format!("{name}=={release}.*"), &scratch.path().join(name))?;
        cukiln_toolkit::unpack(&file, &root)?;
        let version =
            wheel_version(&file).ok_or("pip saved a file that is not named like a wheel")?;
        wheels.push(Wheel { name: name.to_owned(), version, sha256: sha256_file(&file)? });
    }

    let toolkit = Toolkit::from_root(&root);
    let builtins =
        toolkit.locate(Tool::Nvrtc)?.with_file_name(format!("libnvrtc-builtins.so.{release}"));
    let tools = Tool::ALL.into_iter().map(|tool| Ok((tool.key(), toolkit.locate(tool)?)));
    let files = tools.chain([Ok(("nvrtc_builtins", builtins))]).map(|found: Result<_>| {
        let (key, path) = found?;
        Ok((key.to_owned(), path.strip_prefix(&root)?.to_string_lossy().into_owned()))
    });
    Ok(Pin { archs: toolkit.archs()?, wheels, files: files.collect::<Result<_>>()? })
}

fn wheel_version(file: &Path) -> Option<String> {
    Some(file.file_name()?.to_str()?.split('-').nth(1)?.to_owned())
}
