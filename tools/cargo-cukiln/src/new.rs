//! `cargo cukiln new`.

use std::fmt::Write;
use std::path::{self, PathBuf};

use cukiln_formats::files;
use serde_json::Value;

use crate::{Result, archs, cargo};

/// The arguments of `cargo cukiln new`.
#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to create, which gives the package its name
    folder: PathBuf,
    /// Take cukiln from this git repository, not from the registry
    #[arg(long, value_name = "URL")]
    git: Option<String>,
    /// Take cukiln from this folder, `crates/cukiln` in a checkout
    #[arg(long, value_name = "DIR", conflicts_with = "git")]
    path: Option<PathBuf>,
}

/// Has Cargo make the package, then adds the dependency and a kernel.
pub fn run(arguments: &Arguments) -> Result {
    let Arguments { folder, git, path } = arguments;
    // A JSON string is a TOML string too.
    let source = match (git, path) {
        (Some(url), _) => format!("{{ git = {} }}", Value::from(&**url)),
        (_, Some(dir)) => format!("{{ path = {} }}", serde_json::to_value(path::absolute(dir)?)?),
        _ => Value::from(env!("CARGO_PKG_VERSION")).to_string(),
    };
    cargo::output(cargo::command("new").args(["--bin", "--"]).arg(folder))?;

    let path = folder.join("Cargo.toml");
    let dependencies = format!("[dependencies]\ncukiln = {source}\n");
    let mut manifest =
        String::from_utf8(files::read(&path)?)?.replace("[dependencies]\n", &dependencies);
    let archs = Value::from_iter(archs::DEFAULT.split(';')).to_string().replace("\",\"", "\", \"");
    writeln!(manifest, "\n[package.metadata.cukiln]\narchs = {archs}")?;
    files::write_atomic(path, manifest.as_bytes())?;
    files::write_atomic(folder.join("src/main.rs"), include_bytes!("../template/main.rs.txt"))?;
    eprintln!("{:>12} `cargo cukiln run` in {}", "Next", folder.display());
    Ok(())
}
