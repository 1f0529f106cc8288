//! A stored command line, and the test of whether rustc's macro expansion of a crate is the same
//! each time.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use serde::Deserialize;

use crate::Result;

/// How often an expansion is repeated. Two closures in a random order come out the same every time
/// in only one build of 2,048.
pub(super) const REPEATS: usize = 12;

/// A command, stored by the Bazel rules.
#[derive(Deserialize)]
pub(super) struct Recipe {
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
    /// The command, ready to run.
    pub(super) fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).envs(&self.variables).current_dir(&self.dir);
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
