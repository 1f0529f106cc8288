//! Checks that a procedural macro cannot give a launcher another closure's code.
//!
//! A closure's id comes from its number among its function's closures, and likewise that of a type
//! in a block. If a macro writes them in another order in each pass, the ids cross, and nothing in
//! the host binary shows it. So the build expands the crate once more, as the host pass does.

use std::collections::BTreeSet;
use std::path::PathBuf;

use cukiln_formats::files;
use cukiln_formats::report::list;
use cukiln_formats::stage::{Instances, ShardKernels};

use crate::Result;

/// Comes before the number of the second and later instances with one name.
const ORDINAL: &str = " #";

/// The arguments of `cukiln compare-expansions`: what two runs of `extract` wrote.
#[derive(clap::Args)]
pub struct Arguments {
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
    /// Write this empty file on success
    #[arg(long, value_name = "FILE")]
    pub stamp: Option<PathBuf>,
}

impl Arguments {
    /// The kernel instances and globals that only their order tells from another.
    pub fn namesakes(&self) -> Result<BTreeSet<String>> {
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

/// Fails where there are namesakes, unless both runs gave each id the same code.
pub fn run(arguments: &Arguments) -> Result {
    let read = |paths: &[PathBuf]| -> Result<Vec<_>> {
        paths.iter().map(|path| Ok(files::read(path)?)).collect()
    };
    let namesakes = arguments.namesakes()?;
    if !namesakes.is_empty() && read(&arguments.first)? != read(&arguments.second)? {
        return Err(crossed(namesakes).into());
    }
    Ok(arguments.stamp.iter().try_for_each(|stamp| files::write_atomic(stamp, b""))?)
}

/// What to tell the user where a macro may have crossed `namesakes`.
pub fn crossed(namesakes: BTreeSet<String>) -> String {
    format!(
        "a procedural macro does not expand the same way each time, so the host could launch \
         one closure and run another's code\n\
         note: only their order tells apart the instances of {}\n\
         help: make the macro's output depend on its input alone; sort what it takes from a \
         hash table, a folder or a random source",
        list(namesakes)
    )
}
