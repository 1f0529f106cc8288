//! Finds the user's own `RUSTC_WRAPPER`, such as sccache, where Cargo would.
//!
//! `cargo config` is unstable, and a library that reads all of Cargo's settings refuses some that
//! Cargo takes. So this reads the one key.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::settings::WRAPPER_VARIABLE;

/// In our wrapper: a program and its arguments, to be run through the user's.
pub fn wrapped(words: impl IntoIterator<Item = impl Into<OsString>>) -> Command {
    let mut words =
        env::var_os(WRAPPER_VARIABLE).into_iter().chain(words.into_iter().map(Into::into));
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words);
    command
}

/// `None` where there is none, or an empty one has turned it off.
pub fn find(current_dir: &Path) -> Option<PathBuf> {
    let variables = ["RUSTC_WRAPPER", "CARGO_BUILD_RUSTC_WRAPPER"];
    let from_variable =
        variables.iter().find_map(env::var_os).map(|it| resolve(it.as_ref(), current_dir));
    let home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(env::home_dir()?.join(".cargo")));
    let wrapper = from_variable.or_else(|| in_files(current_dir, home));
    wrapper.filter(|path| !path.as_os_str().is_empty())
}

/// Cargo has read these files already, and reported any that is malformed.
fn in_files(current_dir: &Path, home: Option<PathBuf>) -> Option<PathBuf> {
    current_dir.ancestors().map(|dir| dir.join(".cargo")).chain(home).find_map(|dir| {
        let read = |name| std::fs::read(dir.join(name)).ok();
        let config: toml::Table =
            toml::from_slice(&read("config").or_else(|| read("config.toml"))?).ok()?;
        let wrapper = config.get("build")?.get("rustc-wrapper")?.as_str()?;
        Some(resolve(wrapper.as_ref(), dir.parent()?))
    })
}

/// A bare name is looked up on `PATH`.
fn resolve(program: &Path, base: &Path) -> PathBuf {
    if program.components().count() > 1 { base.join(program) } else { program.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_file_that_names_one_decides() {
        let root = tempfile::tempdir().unwrap();
        let with = |dir: &str, text: &str| {
            let dir = root.path().join(dir);
            std::fs::create_dir_all(dir.join(".cargo")).unwrap();
            std::fs::write(dir.join(".cargo/config.toml"), text).unwrap();
            in_files(&dir, None).unwrap()
        };
        assert_eq!(with("a", "[build]\r\nrustc-wrapper = 'sccache'"), Path::new("sccache"));
        assert_eq!(with("a/b", "build.jobs = 'default'"), Path::new("sccache"));
        assert_eq!(with("a/c", "build.rustc-wrapper = ''"), Path::new(""));
        assert_eq!(with("a/d", "build.rustc-wrapper = 'bin/w'"), root.path().join("a/d/bin/w"));
    }
}
