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
    #[error("a package named {0} cannot depend on {0}; choose another name")]
    OwnName(String),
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
    /// Make a Python package, which `pip install .` builds
    #[arg(long)]
    python: bool,
}

/// Each file of a Python project, in whose path and text `PACKAGE` and `PROJECT` stand for its names.
const PYTHON_FILES: [(&str, &str); 5] = [
    ("cukiln_backend.py", include_str!("../template/python/cukiln_backend.py")),
    ("pyproject.toml", include_str!("../template/python/pyproject.toml.txt")),
    ("python/PACKAGE/__init__.py", include_str!("../template/python/__init__.py.txt")),
    ("src/lib.rs", include_str!("../template/python/lib.rs.txt")),
    ("tests/test_scale.py", include_str!("../template/python/test_scale.py.txt")),
];

/// Has Cargo make the package, then adds the dependencies and a kernel.
pub fn run(arguments: &Arguments) -> Result {
    let Arguments { folder, name, python, .. } = arguments;
    let project = name.as_deref().or_else(|| folder.file_name()?.to_str()).unwrap_or_default();
    if project == "cukiln" || (*python && project.replace('_', "-") == "cukiln-python") {
        return Err(Refusal::OwnName(project.to_owned()).into());
    }
    let package = python.then(|| cukiln_wheel::package_name(project)).transpose()?;
    let mut dependencies = format!("[dependencies]\ncukiln = {}\n", source(arguments, "cukiln")?);
    if *python {
        let library = "[lib]\ncrate-type = [\"cdylib\"]\n";
        dependencies =
            format!("{library}\n{dependencies}cukiln-python = {}\n", source(arguments, "python")?);
    }
    let mut new = cargo::command("new");
    new.args(name.iter().map(|name| format!("--name={name}")));
    cargo::output(new.args([if *python { "--lib" } else { "--bin" }, "--"]).arg(folder))?;

    let path = folder.join("Cargo.toml");
    let mut manifest =
        String::from_utf8(files::read(&path)?)?.replace("[dependencies]\n", &dependencies);
    writeln!(manifest, "\n[package.metadata.cukiln]\narchs = {:?}", POLICY.default_archs)?;
    files::write_atomic(path, manifest.as_bytes())?;
    match package {
        Some(package) => write_python_project(folder, project, &package)?,
        None => files::write_atomic(
            folder.join("src/main.rs"),
            include_bytes!("../template/main.rs.txt"),
        )?,
    }
    let next = if *python { "pip install ." } else { "cargo cukiln run" };
    eprintln!("{:>12} `{next}` in {}", "Next", folder.display());
    Ok(())
}

fn write_python_project(folder: &Path, project: &str, package: &str) -> Result {
    for (path, text) in PYTHON_FILES {
        let path = folder.join(path.replace("PACKAGE", package));
        files::create_dir(path.parent().expect("it is in the folder"))?;
        files::write_atomic(
            path,
            text.replace("PACKAGE", package).replace("PROJECT", project).as_bytes(),
        )?;
    }
    Ok(())
}

/// Where the crate in a checkout's `crates/FOLDER` comes from, as a dependency's value in TOML.
fn source(Arguments { git, path, .. }: &Arguments, folder: &str) -> Result<String> {
    // A JSON string is a TOML string too.
    Ok(match (git, path) {
        (Some(url), _) if !url.contains("://") => return Err(Refusal::NotUrl(url.clone()).into()),
        (Some(url), _) => format!("{{ git = {} }}", Value::from(&**url)),
        (_, Some(dir)) => {
            let library = library_in(dir)?;
            let dir = if folder == "cukiln" { library } else { library.with_file_name(folder) };
            format!("{{ path = {} }}", serde_json::to_value(dir)?)
        }
        _ => Value::from(env!("CARGO_PKG_VERSION")).to_string(),
    })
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
