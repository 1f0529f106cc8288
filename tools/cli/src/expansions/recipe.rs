//! A stored command line, and the test of whether rustc's macro expansion of a crate is the same
//! each time.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use serde::{Deserialize, Serialize};

use crate::Result;

/// How often an expansion is repeated. Two closures in a random order come out the same every time
/// in only one build of 2,048.
pub(super) const REPEATS: usize = 12;

/// The prefixes of the environment variables that a recipe stores. Others might hold secrets.
const KEPT_VARIABLES: [&str; 4] = ["CARGO_CRATE_NAME", "CARGO_MANIFEST_", "CARGO_PKG_", "OUT_DIR"];

/// A command, stored so that the build of a dependent crate can run it again.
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
    /// The text itself differs, as with a timestamp. That may hide a change of order.
    Text,
    /// The same characters, in another order.
    Order,
}

impl Recipe {
    /// Stores `rustc`, with this process's folder and Cargo's variables.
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
    /// Has `rustc` print its crate's expansion up to [`REPEATS`] times. Its exit status is ignored:
    /// a failing run prints the same each time, and so counts as no variation.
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

/// The text's bytes, sorted. Whitespace is dropped, because rustc may wrap reordered code
/// differently.
fn characters(mut text: Vec<u8>) -> Vec<u8> {
    text.retain(|byte| !byte.is_ascii_whitespace());
    text.sort_unstable();
    text
}
