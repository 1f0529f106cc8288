//! Runs a stage once for each shard in a folder.
//!
//! Bazel fixes its actions before `extract` has counted a crate's kernels, so one action takes
//! however many shards there turn out to be.

use std::collections::BTreeSet;
use std::error::Error;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Parser;
use cukiln_formats::digest::blake3_hex;
use cukiln_io::files;
use cukiln_plumbing::parallel;

use crate::kept::Kept;
use crate::protocol::Input;
use crate::stage::{Outcome, Stage};

const FLAG: &str = "--each-shard";
/// Bazel counts the action as one core.
const MAX_THREADS: usize = 4;

/// A shard's files are those whose names have its number before the first dot.
#[derive(Parser)]
pub(crate) struct EachShard {
    /// A folder with files of each shard.
    #[arg(long, required = true)]
    reads: Vec<PathBuf>,
    /// The folder that the stage writes to.
    #[arg(long)]
    writes: PathBuf,
    /// The stage's own arguments. A `*` after one of those folders stands for the shard's number.
    #[arg(last = true)]
    arguments: Vec<String>,
}

fn shard_of(file: &Path) -> Option<&str> {
    file.file_name()?.to_str()?.split('.').next()
}

fn files_of(shard: &str, all: &[PathBuf]) -> Vec<PathBuf> {
    all.iter().filter(|file| shard_of(file) == Some(shard)).cloned().collect()
}

impl EachShard {
    /// `None` unless the arguments start with [`FLAG`].
    pub(crate) fn parse(arguments: &[String]) -> Result<Option<Self>, clap::Error> {
        let is_asked = arguments.first().is_some_and(|first| first == FLAG);
        is_asked.then(|| Self::try_parse_from(arguments)).transpose()
    }

    /// Given the digests of its `inputs`, it runs only the shards that changed since its last run.
    pub(crate) fn run(&self, startup: &[OsString], inputs: &[Input], stage: &Stage<'_>) -> Outcome {
        let listed = self.reads.iter().map(files::list).collect::<Result<Vec<_>, _>>()?.concat();
        let shards =
            Vec::from_iter(BTreeSet::from_iter(listed.iter().filter_map(|it| shard_of(it))));
        files::create_dir(&self.writes)?;
        let run = |shard: &str| stage(self.command(startup, shard));
        let Some(common) = self.common_key(startup, inputs) else {
            return parallel::try_map(&shards, MAX_THREADS, |shard| run(shard)).map(drop);
        };
        let kept = Kept::beside(&self.writes);
        let keys = parallel::try_map(&shards, MAX_THREADS, |shard| {
            let key = key(&common, &files_of(shard, &listed))?;
            if !kept.restore(&key, &self.writes)? {
                run(shard)?;
                kept.store(&key, &files_of(shard, &files::list(&self.writes)?))?;
            }
            Ok(key)
        })?;
        kept.retain(&keys)
    }

    fn command(&self, startup: &[OsString], shard: &str) -> Vec<OsString> {
        let of_shard = |argument: &String| {
            let mut folders = self.reads.iter().chain([&self.writes]);
            let named = folders.find_map(|folder| {
                let suffix = argument.strip_prefix(folder.to_str()?)?.strip_prefix("/*")?;
                Some(folder.join(format!("{shard}{suffix}")))
            });
            named.map_or(argument.into(), OsString::from)
        };
        startup.iter().cloned().chain(self.arguments.iter().map(of_shard)).collect()
    }

    /// All that the shards have in common, if Bazel has vouched for all of it and for this program.
    fn common_key(&self, startup: &[OsString], inputs: &[Input]) -> Option<String> {
        let is_common = |it: &&Input| !self.reads.iter().any(|folder| it.path.starts_with(folder));
        let common =
            Vec::from_iter(inputs.iter().filter(is_common).map(|it| (&it.path, &it.digest)));
        let program = Path::new(startup.first()?);
        let is_vouched = common.iter().any(|(path, _)| program.ends_with(path))
            && common.iter().all(|(_, digest)| !digest.is_empty());
        is_vouched.then(|| format!("{startup:?} {:?} {common:?}", self.arguments))
    }
}

fn key(common: &str, own_files: &[PathBuf]) -> Result<String, Box<dyn Error>> {
    let mut text = common.to_owned();
    for file in own_files {
        text += &format!(" {file:?} {}", blake3_hex(&files::read(file)?));
    }
    Ok(blake3_hex(text.as_bytes()))
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    /// A folder of three shards, and a stage that doubles each one's text.
    struct Bench(tempfile::TempDir);

    impl Bench {
        fn new() -> Self {
            let bench = Self(tempfile::tempdir().unwrap());
            files::create_dir(bench.path("in*")).unwrap();
            ["0", "1", "10"].iter().for_each(|shard| bench.edit(shard, shard));
            bench
        }

        fn path(&self, name: &str) -> String {
            self.0.path().join(name).to_str().unwrap().to_owned()
        }

        fn edit(&self, shard: &str, text: &str) {
            files::write_atomic(self.path(&format!("in*/{shard}.a.txt")), text.as_bytes()).unwrap();
        }

        /// The texts that the stage was given, and those that are in its folder afterwards.
        fn build(&self, option: &str, inputs: &[(&str, &str)]) -> [Vec<String>; 2] {
            let [reads, writes] = ["in*", "out"].map(|name| self.path(name));
            _ = std::fs::remove_dir_all(&writes);
            let (from, to) = (format!("{reads}/*.a.txt"), format!("{writes}/*.txt"));
            let arguments =
                [FLAG, "--reads", &reads, "--writes", &writes, "--", &from, &to, option];
            let input = |(path, digest): &(&str, &str)| Input {
                path: path.into(),
                digest: (*digest).into(),
            };
            let seen = Mutex::new(BTreeSet::new());
            let stage = |command: Vec<OsString>| {
                let text = files::read_text(&command[1])?;
                files::write_atomic(&command[2], text.repeat(2).as_bytes())?;
                seen.lock().unwrap().insert(text);
                Ok(())
            };
            let each = EachShard::parse(&arguments.map(String::from)).unwrap().unwrap();
            each.run(&["bin/stage".into()], &Vec::from_iter(inputs.iter().map(input)), &stage)
                .unwrap();
            let written =
                files::list(writes).unwrap().into_iter().map(|it| files::read_text(it).unwrap());
            [seen.into_inner().unwrap().into_iter().collect(), written.collect()]
        }
    }

    const TOOLS: [(&str, &str); 2] = [("bin/stage", "a"), ("libLLVM.so", "b")];

    #[test]
    fn only_a_changed_shard_runs_again() {
        let bench = Bench::new();
        assert_eq!(bench.build("", &TOOLS), [["0", "1", "10"], ["00", "11", "1010"]]);
        bench.edit("1", "x");
        assert_eq!(bench.build("", &TOOLS), [&["x"][..], &["00", "xx", "1010"]]);
        assert_eq!(files::list(bench.path("out.kept")).unwrap().len(), 3);
    }

    #[test]
    fn another_option_or_tool_runs_every_shard() {
        let bench = Bench::new();
        bench.build("", &TOOLS);
        assert_eq!(bench.build("--no-fma", &TOOLS)[0].len(), 3);
        assert_eq!(bench.build("--no-fma", &[TOOLS[0], ("libLLVM.so", "c")])[0].len(), 3);
    }

    #[test]
    fn nothing_is_kept_without_each_digest() {
        for inputs in [&[][..], &TOOLS[1..], &[TOOLS[0], ("libLLVM.so", "")]] {
            let bench = Bench::new();
            bench.build("", inputs);
            assert_eq!(bench.build("", inputs)[0].len(), 3);
        }
    }

    #[test]
    fn a_damaged_result_is_made_again() {
        let bench = Bench::new();
        let first = bench.build("", &TOOLS);
        for entry in files::list(bench.path("out.kept")).unwrap() {
            files::write_atomic(files::list(entry).unwrap().remove(0), b"").unwrap();
        }
        assert_eq!(bench.build("", &TOOLS), first);
    }
}
