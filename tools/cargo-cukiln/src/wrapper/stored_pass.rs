//! A crate's device pass, written down so that the build of a kernel crate can run it if need be.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use serde::{Deserialize, Serialize};

use crate::inherited;
use crate::next_wrapper::wrapped;
use crate::settings::Settings;

/// The command as it would run against the host's metadata, with no output folder.
///
/// Cargo does not rebuild a project that has moved, so marks stand for the folders that move.
#[derive(Default, Serialize, Deserialize)]
pub struct StoredPass {
    /// The program and its arguments, without the user's `RUSTC_WRAPPER`.
    words: Vec<String>,
    dir: String,
    variables: BTreeMap<String, String>,
}

/// Each such folder, and its mark. No argument or variable can hold a NUL.
fn marks(settings: &Settings) -> [(String, &'static str); 2] {
    [(&settings.dir, "\0target/"), (&settings.root, "\0workspace/")]
        .map(|(dir, mark)| (format!("{}/", dir.display()), mark))
}

/// Replaces a folder, with its last slash, also at the end of `text`.
fn replace_folder(text: &str, old: &str, new: &str) -> String {
    let mut text = format!("{text}/").replace(old, new);
    text.pop();
    text
}

impl StoredPass {
    /// It will run in this process's folder, with this crate's variables and `more`.
    pub fn new(
        words: &[String],
        more: &[(&str, &str)],
        settings: &Settings,
    ) -> crate::Result<Self> {
        let marked = |text: &str| {
            marks(settings)
                .iter()
                .fold(text.to_owned(), |text, (dir, mark)| replace_folder(&text, dir, mark))
        };
        let mut variables = inherited::others();
        variables.extend(more.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())));
        variables.values_mut().for_each(|value| *value = marked(value));
        let dir = marked(&std::env::current_dir()?.to_string_lossy());
        Ok(Self { words: words.iter().map(|word| marked(word)).collect(), dir, variables })
    }

    /// `metadata` gives what to read in place of a direct dependency's file, if anything.
    pub fn command(
        &self,
        settings: &Settings,
        metadata: impl Fn(&Path) -> Option<String>,
    ) -> Command {
        let restored = |text: &String| {
            marks(settings)
                .iter()
                .fold(text.clone(), |text, (dir, mark)| replace_folder(&text, mark, dir))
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
        let mut rustc = wrapped(words);
        rustc.current_dir(restored(&self.dir));
        inherited::others().keys().for_each(|name| _ = rustc.env_remove(name));
        rustc.envs(self.variables.iter().map(|(name, value)| (name, restored(value))));
        rustc
    }
}
