//! A stored command line. Given rustc's, it can print a crate's expanded source, which rustc does
//! before it checks or compiles anything.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use serde::{Deserialize, Serialize};

use crate::Result;

/// Two closures in a random order come out the same this many times once in 2,048 builds.
pub(super) const REPEATS: usize = 12;

/// A record holds no other variable, as one may be a secret.
const KEPT_VARIABLES: [&str; 4] = ["CARGO_CRATE_NAME", "CARGO_MANIFEST_", "CARGO_PKG_", "OUT_DIR"];

/// How to repeat a step, even from the build of a crate's dependent.
#[derive(Serialize, Deserialize)]
pub struct Recipe {
    program: PathBuf,
    arguments: Vec<String>,
    dir: PathBuf,
    variables: BTreeMap<String, String>,
}

/// How a crate's expansions differ.
#[derive(PartialEq)]
pub(super) enum Variation {
    None,
    /// Such as a timestamp, which may hide another order.
    Text,
    /// The same characters, in another order.
    Order,
}

impl Recipe {
    /// That of the crate which `rustc` would compile from this process.
    pub fn of(rustc: &Command) -> Result<Self> {
        let variables = std::env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
            .filter(|(name, _)| KEPT_VARIABLES.iter().any(|kept| name.starts_with(kept)));
        Ok(Self {
            program: rustc.get_program().into(),
            arguments: rustc.get_args().map(|it| it.to_string_lossy().into_owned()).collect(),
            dir: std::env::current_dir()?,
            variables: variables.collect(),
        })
    }

    /// The command, ready to run.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).envs(&self.variables);
        // The folder is gone if the project has moved, and Cargo does not rebuild for that.
        if self.dir.is_dir() {
            command.current_dir(&self.dir);
        }
        command
    }
}

impl Variation {
    /// Has `rustc` expand its crate up to [`REPEATS`] times. One that fails prints the same each time.
    pub(super) fn of(mut rustc: Command) -> Result<Self> {
        // Nothing is built from this text, so the crate still needs only stable Rust.
        rustc.arg("-Zunpretty=expanded").env("RUSTC_BOOTSTRAP", "1");
        let first = rustc.output()?.stdout;
        for _ in 1..REPEATS {
            let next = rustc.output()?.stdout;
            if next != first {
                let is_reordered = characters(next) == characters(first);
                return Ok(if is_reordered { Self::Order } else { Self::Text });
            }
        }
        Ok(Self::None)
    }
}

/// Sorted, and without the spaces, as rustc may break the lines of another order elsewhere.
fn characters(mut text: Vec<u8>) -> Vec<u8> {
    text.retain(|byte| !byte.is_ascii_whitespace());
    text.sort_unstable();
    text
}
