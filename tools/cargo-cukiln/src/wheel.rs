//! `cargo cukiln wheel`.

use std::path::PathBuf;

use cukiln_wheel::{FOLDER, PROJECT_FILE};

use crate::Result;
use crate::cargo::{Artifact, Build};
use crate::options::{Options, take_value};

/// Builds each chosen package that has a `cdylib` and a `pyproject.toml`, and prints its wheel's path.
pub fn run(out: Option<PathBuf>, mut options: Options) -> Result {
    let has_profile = take_value(&mut options.cargo.clone(), "--profile").is_some()
        || options.cargo.iter().any(|it| it == "--release" || it == "-r");
    options.cargo.splice(..0, (!has_profile).then(|| "--release".into()));
    let mut build = Build::prepare("build", options)?;
    // The stable ABI needs no interpreter, and PyO3 would take its settings from any that it found.
    build.variables.push(("PYO3_NO_PYTHON", "1"));
    let out = out.unwrap_or_else(|| build.settings.dir.join("wheels"));
    let library_of_project = |Artifact { manifest_path, filenames }| {
        let library =
            filenames.into_iter().find(|it| it.extension().is_some_and(|it| it == "so"))?;
        let pyproject = manifest_path.with_file_name(PROJECT_FILE);
        pyproject.exists().then_some((manifest_path, pyproject, library))
    };
    let mut projects =
        Vec::from_iter(build.artifacts()?.into_iter().filter_map(library_of_project));
    projects.retain(|(manifest, ..)| build.settings.is_member(manifest));
    if projects.is_empty() {
        return Err(format!(
            "no package of this build has both crate-type = [\"cdylib\"] and a {PROJECT_FILE} beside its \
             Cargo.toml; `cargo cukiln new --python` makes one"
        )
        .into());
    }
    for (_, pyproject, library) in projects {
        let sources = cukiln_wheel::sources_in(&pyproject.with_file_name(FOLDER))?;
        println!("{}", cukiln_wheel::pack(&pyproject, &sources, &library, &out)?.display());
    }
    Ok(())
}
