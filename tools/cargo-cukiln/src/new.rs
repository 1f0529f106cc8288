//! `cargo cukiln new`.

use std::fmt::Write;
use std::path::{self, Path, PathBuf};

use cukiln_io::files;
use serde_json::Value;

use crate::policy::POLICY;
use crate::{Result, cargo};

/// Why the package could never build, and so is not created.
#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error("a package named cukiln cannot depend on cukiln; choose another name")]
    OwnName,
    #[error(
        "--git {0} is not a URL; Cargo takes https://HOST/PATH, ssh://git@HOST/PATH or file:///PATH"
    )]
    NotUrl(String),
    #[error("{0} is neither the cukiln crate nor a checkout of it")]
    NotCheckout(PathBuf),
}

/// The arguments of `cargo cukiln new`.
#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to create, which gives the package its name
    folder: PathBuf,
    /// The package's name, in place of the folder's
    #[arg(long)]
    name: Option<String>,
    /// Take cukiln from this git repository, not from the registry
    #[arg(long, value_name = "URL")]
    git: Option<String>,
    /// Take cukiln from this checkout, or its `crates/cukiln`
    #[arg(long, value_name = "DIR", conflicts_with = "git")]
    path: Option<PathBuf>,
}

/// Has Cargo make the package, then adds the dependency and a kernel.
pub fn run(arguments: &Arguments) -> Result {
    let Arguments { folder, name, git, path } = arguments;
    if name.as_deref().or_else(|| folder.file_name()?.to_str()) == Some("cukiln") {
        return Err(Refusal::OwnName.into());
    }
    // A JSON string is a TOML string too.
    let source = match (git, path) {
        (Some(url), _) if !url.contains("://") => {
            return Err(Refusal::NotUrl(url.clone()).into());
        }
        (Some(url), _) => format!("{{ git = {} }}", Value::from(&**url)),
        (_, Some(dir)) => format!("{{ path = {} }}", serde_json::to_value(library_in(dir)?)?),
        _ => Value::from(env!("CARGO_PKG_VERSION")).to_string(),
    };
    let mut new = cargo::command("new");
    new.args(name.iter().map(|name| format!("--name={name}")));
    cargo::output(new.args(["--bin", "--"]).arg(folder))?;

    let path = folder.join("Cargo.toml");
    let dependencies = format!("[dependencies]\ncukiln = {source}\n");
    let mut manifest =
        String::from_utf8(files::read(&path)?)?.replace("[dependencies]\n", &dependencies);
    writeln!(manifest, "\n[package.metadata.cukiln]\narchs = {:?}", POLICY.default_archs)?;
    files::write_atomic(path, manifest.as_bytes())?;
    files::write_atomic(folder.join("src/main.rs"), include_bytes!("../template/main.rs.txt"))?;
    eprintln!("{:>12} `cargo cukiln run` in {}", "Next", folder.display());
    Ok(())
}

/// The folder of the `cukiln` crate, which is `dir` or lies in that checkout.
fn library_in(dir: &Path) -> Result<PathBuf> {
    let package_name = |dir: &Path| {
        let manifest: toml::Table =
            toml::from_slice(&files::read(dir.join("Cargo.toml")).ok()?).ok()?;
        Some(manifest.get("package")?.get("name")?.as_str()?.to_owned())
    };
    let mut candidates = [dir.to_owned(), dir.join("crates/cukiln")].into_iter();
    let found = candidates.find(|dir| package_name(dir).as_deref() == Some("cukiln"));
    let missing = || Refusal::NotCheckout(dir.to_owned());
    Ok(path::absolute(found.ok_or_else(missing)?)?)
}
