//! `cukiln compare-expansions`, which runs the check for Bazel. Bazel cannot add actions once it
//! sees a result, so this one action is given every command that it may need.

use std::collections::BTreeMap;
use std::path::PathBuf;

use cukiln_io::files;
use serde::Deserialize;

use super::{Recipe, Runs};
use crate::Result;

/// The arguments of `cukiln compare-expansions`.
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    runs: Runs,
    /// The commands that repeat the device pass and `extract`, as JSON
    #[arg(long, value_name = "FILE")]
    recipes: PathBuf,
    /// The folder that they write to
    #[arg(long, value_name = "DIR")]
    scratch: PathBuf,
    /// Write this empty file on success
    #[arg(long, value_name = "FILE")]
    stamp: PathBuf,
}

#[derive(Deserialize)]
struct Recipes {
    rustc: Recipe,
    extract: Recipe,
    /// By crate name. There are several where the build has several versions of a crate.
    dependencies: BTreeMap<String, Vec<Recipe>>,
}

/// Runs the check.
pub fn run(arguments: &Arguments) -> Result {
    let Recipes { rustc, extract, dependencies } = files::read_json(&arguments.recipes)?;
    let dependencies = |name: &str| {
        Ok(dependencies.get(name).into_iter().flatten().map(Recipe::command).collect())
    };
    let run_again = || {
        for mut command in [&rustc, &extract].map(Recipe::command) {
            let status = command.status()?;
            if !status.success() {
                return Err(format!("{} failed: {status}", command.get_program().display()).into());
            }
        }
        Ok(())
    };
    files::create_dir(&arguments.scratch)?;
    arguments.runs.check(rustc.command(), dependencies, run_again)?;
    std::fs::remove_dir_all(&arguments.scratch)?;
    Ok(files::write_atomic(&arguments.stamp, b"")?)
}
