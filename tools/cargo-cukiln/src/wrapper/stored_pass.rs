//! A crate's device pass, written down so that the build of a kernel crate can run it if need be.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::{dep_info, variables};
use crate::Result;
use crate::next_wrapper::wrapped;
use crate::settings::Settings;

/// The command as it would run against the host's metadata, with no output folder.
///
/// Cargo does not rebuild when a project or rustc has moved. So marks stand for the project's
/// folders, and rustc is that of the build which runs it.
#[derive(Default, Serialize, Deserialize)]
pub struct StoredPass {
    /// What comes before rustc, such as Clippy's driver. The user's `RUSTC_WRAPPER` is not among them.
    wrappers: Vec<String>,
    words: Vec<String>,
    dir: String,
    variables: BTreeMap<String, String>,
}

/// Each such folder, and its mark. No argument or variable can hold a NUL.
fn marks(settings: &Settings) -> [(String, &'static str); 2] {
    [(&settings.dir, "\0target/"), (&settings.root, "\0workspace/")]
        .map(|(dir, mark)| (format!("{}/", dir.display()), mark))
}

/// Replaces a path that ends in a slash, also at the end of `text`, where it has none.
fn replace_path(text: &str, old: &str, new: &str) -> String {
    let mut text = format!("{text}/").replace(old, new);
    text.pop();
    text
}

impl StoredPass {
    /// It will run in this process's folder, with this crate's variables and `more`.
    pub fn new(
        wrappers: Vec<String>,
        words: &[String],
        more: &[(&str, &str)],
        settings: &Settings,
    ) -> Result<Self> {
        let marks = marks(settings);
        let marked = |text: &str| {
            marks.iter().fold(text.to_owned(), |text, (path, mark)| replace_path(&text, path, mark))
        };
        let mut variables = variables::own();
        variables.extend(more.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())));
        variables.values_mut().for_each(|value| *value = marked(value));
        let dir = marked(&std::env::current_dir()?.to_string_lossy());
        Ok(Self {
            wrappers,
            words: words.iter().map(|word| marked(word)).collect(),
            dir,
            variables,
        })
    }

    /// `metadata` gives what to read in place of a direct dependency's file, if anything. `dep_info` is
    /// that of the host pass, if it has run.
    pub fn command(
        &self,
        settings: &Settings,
        rustc: &OsStr,
        dep_info: &str,
        metadata: impl Fn(&Path) -> Option<String>,
    ) -> Command {
        let marks = marks(settings);
        let restored = |text: &String| {
            marks.iter().fold(text.clone(), |text, (path, mark)| replace_path(&text, mark, path))
        };
        let mut words: Vec<_> = self.words.iter().map(restored).collect();
        for index in 1..words.len() {
            if words[index - 1] == "--extern"
                && let Some((name, file)) = words[index].split_once('=')
                && let Some(replaced) = metadata(file.as_ref())
            {
                words[index] = format!("{name}={replaced}");
            }
        }
        // A wrapper may add to the crate's cfgs, so both passes go through it.
        let mut command =
            wrapped(self.wrappers.iter().map(OsString::from).chain([rustc.to_owned()]));
        command.args(words).current_dir(restored(&self.dir));
        variables::own().keys().for_each(|name| _ = command.env_remove(name));
        for (name, value) in dep_info::variables(dep_info) {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command.envs(self.variables.iter().map(|(name, value)| (name, restored(value))));
        command
    }
}
