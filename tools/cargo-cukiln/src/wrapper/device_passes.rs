//! Runs the device passes of the dependencies that kernels reach, and of no others.
//!
//! A device pass reads the host's metadata of the rest. rustc refuses to load both kinds of one crate,
//! so whatever links a crate that has a device pass needs one too, made against just those below it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use cukiln_compiler::extract::PLAIN_SYMBOL;
use cukiln_formats::digest::blake3_hex;
use cukiln_io::files;
use cukiln_plumbing::parallel;

use super::hash_seed::HashSeed;
use super::invocation::Invocation;
use super::plain_symbols;
use super::reach::Reach;
use super::unit::{Record, Unit};
use crate::Result;
use crate::settings::{Mode, Settings};

#[derive(Debug, thiserror::Error)]
#[error("the device pass of {name} failed:\n{log}")]
pub struct Failed {
    name: String,
    log: String,
}

/// Without this, rustc would take an instance such as `Range<usize>::next` from any crate that has
/// one, and so every crate would be reached. No stable flag says it at opt-level 0.
fn own_instances(rustc: &mut Command) -> &mut Command {
    rustc.arg("-Zshare-generics=no").env("RUSTC_BOOTSTRAP", "1")
}

/// Whether this build can leave crates without a device pass.
pub fn can_skip(settings: &Settings, mut rustc: Command) -> Result<bool> {
    // Under `check` the host's metadata has no MIR, and Nix builds the dependencies once and for all.
    let is_build = matches!(settings.mode, Mode::Build { .. });
    Ok(is_build && own_instances(rustc.arg("--print=sysroot")).output()?.status.success())
}

/// The files of one crate's device pass.
pub struct Outputs<'a> {
    pub unit: &'a Unit,
    pub record: &'a Record,
    pub dir: PathBuf,
}

/// The device passes that a kernel crate is compiled against, each after those that it links.
pub struct DevicePasses<'a> {
    settings: &'a Settings,
    rustc: &'a Invocation,
    hash_seed: &'a HashSeed,
    pub outputs: Vec<Outputs<'a>>,
}

impl Outputs<'_> {
    fn metadata(&self) -> PathBuf {
        self.dir.join(format!("{}.rmeta", self.unit.stem))
    }

    pub fn bitcode(&self) -> PathBuf {
        self.dir.join(format!("{}.bc", self.unit.bare_stem()))
    }

    fn sizes(&self) -> String {
        format!(
            "{:?}",
            [self.metadata(), self.bitcode()].map(|file| Some(file.metadata().ok()?.len()))
        )
    }

    fn seal(&self) -> PathBuf {
        self.dir.join("sizes")
    }

    /// A full disk or a copy that was cut short leaves files that are not.
    fn is_whole(&self) -> bool {
        files::read_text(self.seal()).is_ok_and(|sizes| sizes == self.sizes())
    }
}

impl<'a> DevicePasses<'a> {
    /// Runs those that `reach` asks of `dependencies`, unless an earlier build has.
    pub fn complete(
        settings: &'a Settings,
        rustc: &'a Invocation,
        hash_seed: &'a HashSeed,
        dependencies: &'a [(Unit, Record)],
        reach: &Reach,
    ) -> Result<Self> {
        let mut sorted = Vec::from_iter(dependencies);
        sorted.sort_by_key(|(_, record)| record.depth);
        let mut passes = Self { settings, rustc, hash_seed, outputs: Vec::new() };
        for (unit, record) in sorted {
            if reach.has(&record.name) || passes.below(record).next().is_some() {
                passes.outputs.push(passes.outputs_of(unit, record));
            }
        }
        let stale = passes.outputs.iter().filter(|it| !it.is_whole());
        let stale: Vec<_> = stale.map(|outputs| (outputs, OnceLock::new())).collect();
        let by_dir: BTreeMap<_, _> =
            stale.iter().map(|(it, succeeded)| (&it.dir, succeeded)).collect();
        // Threads take tasks in order, so what one waits for has been started.
        parallel::try_map(&stale, usize::MAX, |(outputs, succeeded)| {
            let is_ready = passes
                .below(outputs.record)
                .filter_map(|it| by_dir.get(&it.dir))
                .all(|it| *it.wait());
            let result = if is_ready { passes.run(outputs, |_| {}) } else { Ok(()) };
            succeeded.get_or_init(|| is_ready && result.is_ok());
            result
        })?;
        Ok(passes)
    }

    /// The names of the `dependencies` that were `reached`, and have no pass among these.
    pub fn lacking(
        &self,
        dependencies: &[(Unit, Record)],
        reached: &BTreeSet<String>,
    ) -> Result<BTreeSet<String>> {
        let symbols = Vec::from_iter(reached.iter().filter_map(|it| it.strip_prefix(PLAIN_SYMBOL)));
        let mut names = BTreeSet::new();
        for (unit, record) in dependencies {
            if self.outputs.iter().all(|it| it.unit != unit)
                && (reached.contains(&record.name)
                    || !symbols.is_empty() && plain_symbols::has_any(unit, &symbols)?)
            {
                names.insert(record.name.clone());
            }
        }
        Ok(names)
    }

    /// Those of the crates that this one links.
    fn below<'s>(&'s self, record: &'s Record) -> impl Iterator<Item = &'s Outputs<'a>> {
        let is_below = |it: &&Outputs<'_>| {
            it.record.depth < record.depth && record.dependencies.contains(&it.unit.stem)
        };
        self.outputs.iter().filter(is_below)
    }

    fn stems_below<'s>(&'s self, record: &'s Record) -> BTreeSet<&'s str> {
        self.below(record).map(|it| &*it.unit.stem).collect()
    }

    /// Where a crate's pass against these goes. One against others may be in use beside it.
    pub fn outputs_of<'b>(&self, unit: &'b Unit, record: &'b Record) -> Outputs<'b> {
        let key = blake3_hex(Vec::from_iter(self.stems_below(record)).join(" ").as_bytes());
        Outputs { unit, record, dir: unit.passes_dir().join(&key[..16]) }
    }

    /// A crate's pass with no output folder, against the host's metadata but for what `metadata` gives.
    pub fn command(
        &self,
        unit: &Unit,
        record: &Record,
        metadata: impl Fn(&Path) -> Option<String>,
    ) -> Result<Command> {
        // The crate that is being compiled has only that of an earlier build.
        let dep_info = if *unit == self.rustc.unit() {
            String::new()
        } else {
            files::read_text(unit.dep_info())?
        };
        let mut rustc =
            record.pass.command(self.settings, self.rustc.program(), &dep_info, metadata);
        self.hash_seed.preload(&mut rustc);
        Ok(rustc)
    }

    /// Runs one crate's pass, after `adjust` has had its command.
    pub fn run(&self, outputs: &Outputs<'_>, adjust: impl Fn(&mut Command)) -> Result {
        let record = outputs.record;
        let metadata = |file: &Path| {
            let unit = Unit::of_output(file)?;
            Some(self.below(record).find(|it| *it.unit == unit)?.metadata().display().to_string())
        };
        let mut rustc = self.command(outputs.unit, record, metadata)?;
        for below in self.below(record) {
            rustc.arg("-L").arg(format!("dependency={}", below.dir.display()));
        }
        if self.stems_below(record).len() < record.dependencies.len() {
            own_instances(&mut rustc);
        }
        adjust(rustc.arg("--out-dir").arg(&outputs.dir));
        files::remove_dir(&outputs.dir)?;
        files::create_dir(&outputs.dir)?;
        let output = rustc.output()?;
        if !output.status.success() {
            let log = String::from_utf8_lossy(&output.stderr).into_owned();
            return Err(Failed { name: record.name.clone(), log }.into());
        }
        Ok(files::write_atomic(outputs.seal(), outputs.sizes().as_bytes())?)
    }
}
