//! Checks that a procedural macro cannot give a launcher another closure's code.
//!
//! A closure's `TypeId` comes from its index among its function's closures, and so does that of a
//! type declared in a block. If a macro emits them in one order in the host pass and in another in
//! the device pass, two kernel instances swap ids, and nothing in the binary shows it. So the build
//! expands the crate again and compares the device code.

pub mod command;
mod recipe;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;

use cukiln_formats::stage::{Instances, ORDINAL, ShardKernels};
use cukiln_io::files;
use cukiln_plumbing::report::list;

use self::recipe::{REPEATS, Recipe, Variation};
use crate::Result;

/// What two runs of `extract` write.
#[derive(clap::Args)]
pub struct Runs {
    /// The first run's ids
    #[arg(long, value_name = "FILE")]
    pub instances: PathBuf,
    /// The first run's kernel lists
    #[arg(long, value_name = "FILE")]
    pub shard_kernels: Vec<PathBuf>,
    /// The first run's ids and shards
    #[arg(long, value_name = "FILE")]
    pub first: Vec<PathBuf>,
    /// The same files of the second run
    #[arg(long, value_name = "FILE")]
    pub second: Vec<PathBuf>,
}

impl Runs {
    /// Fails if a macro may have made two instances swap ids.
    ///
    /// `rustc` is the command that compiles the crate. `dependencies` gives that command for each
    /// dependency of a given name that uses a procedural macro. `run_again` repeats the device pass
    /// and `extract`, and writes the files in `second`.
    pub fn check(
        &self,
        rustc: Command,
        dependencies: impl Fn(&str) -> Result<Vec<Command>>,
        run_again: impl Fn() -> Result,
    ) -> Result {
        let namesakes = self.namesakes()?;
        if namesakes.is_empty() {
            return Ok(());
        }
        for name in namesakes.iter().flat_map(|it| crates_in(it)).collect::<BTreeSet<_>>() {
            for rustc in dependencies(name)? {
                if Variation::of(rustc)? == Variation::Order {
                    let is_from_it = |it: &&String| crates_in(it).any(|other| other == name);
                    return Err(crossed(namesakes.iter().filter(is_from_it)).into());
                }
            }
        }
        let read = |paths: &[PathBuf]| -> Result<Vec<_>> {
            paths.iter().map(|path| Ok(files::read(path)?)).collect()
        };
        // A random order may come out the same by chance, so a crate whose expansion varies is
        // compared many times.
        let passes = if Variation::of(rustc)? == Variation::None { 1 } else { REPEATS };
        for _ in 0..passes {
            run_again()?;
            if read(&self.first)? != read(&self.second)? {
                return Err(crossed(namesakes.iter()).into());
            }
        }
        Ok(())
    }

    /// The names that several kernel instances or globals share, so that only their order tells them
    /// apart.
    fn namesakes(&self) -> Result<BTreeSet<String>> {
        let mut namesakes = BTreeSet::new();
        for path in &self.shard_kernels {
            let kernels = files::read_json::<ShardKernels>(path)?.kernels;
            let numbered = kernels.iter().filter_map(|kernel| kernel.name.rsplit_once(ORDINAL));
            namesakes.extend(numbered.map(|(name, _)| name.to_owned()));
        }
        let globals = files::read_json::<Instances>(&self.instances)?.globals;
        let (names, mut seen) = (globals.into_values().map(|global| global.name), BTreeSet::new());
        namesakes.extend(names.filter(|name| !seen.insert(name.clone())));
        Ok(namesakes)
    }
}

/// The crates that an instance takes a closure or a type from.
fn crates_in(name: &str) -> impl Iterator<Item = &str> {
    let generics = name.split_once('<').map_or(name, |it| it.1);
    let paths = generics.split(|it: char| !it.is_alphanumeric() && !"_:".contains(it));
    paths.filter_map(|path| Some(path.split_once("::")?.0))
}

/// The error for instances that a macro may have swapped.
fn crossed<'a>(namesakes: impl Iterator<Item = &'a String>) -> String {
    format!(
        "a procedural macro does not expand the same way each time, so the host could launch \
         one closure and run another's code\n\
         note: only their order tells apart the instances of {}\n\
         help: make the macro's output depend on its input alone; sort what it takes from a \
         hash table, a folder or a random source",
        list(namesakes.cloned())
    )
}
