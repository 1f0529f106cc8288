//! Has rustc print a crate's expanded source, which it does before it checks or compiles anything.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::hash_seed::HashSeed;
use crate::Result;

/// Two closures in a random order come out the same this many times once in 2,048 builds.
pub const REPEATS: usize = 12;

/// A record holds no other variable, as one may be a secret.
const KEPT_VARIABLES: [&str; 4] = ["CARGO_CRATE_NAME", "CARGO_MANIFEST_", "CARGO_PKG_", "OUT_DIR"];

/// How to expand a crate, even from the wrapper of one of its dependents.
#[derive(Serialize, Deserialize)]
pub struct Expansion {
    program: PathBuf,
    arguments: Vec<String>,
    dir: PathBuf,
    variables: BTreeMap<String, String>,
}

/// How a crate's expansions differ.
#[derive(PartialEq)]
pub enum Variation {
    None,
    /// Such as a timestamp, which may hide another order.
    Text,
    /// The same characters, in another order.
    Order,
}

impl Expansion {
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

    /// Expands it up to [`REPEATS`] times. A rustc that fails prints the same each time.
    pub fn variation(&self, hash_seed: &HashSeed) -> Result<Variation> {
        let mut rustc = Command::new(&self.program);
        // Nothing is built from this text, so the crate still needs only stable Rust.
        rustc.args(&self.arguments).arg("-Zunpretty=expanded").env("RUSTC_BOOTSTRAP", "1");
        rustc.envs(&self.variables);
        // The folder is gone if the project has moved, and Cargo does not rebuild for that.
        if self.dir.is_dir() {
            rustc.current_dir(&self.dir);
        }
        hash_seed.preload(&mut rustc);
        let first = rustc.output()?.stdout;
        for _ in 1..REPEATS {
            let next = rustc.output()?.stdout;
            if next != first {
                let is_reordered = characters(next) == characters(first);
                return Ok(if is_reordered { Variation::Order } else { Variation::Text });
            }
        }
        Ok(Variation::None)
    }
}

/// Sorted, and without the spaces, as rustc may break the lines of another order elsewhere.
fn characters(mut text: Vec<u8>) -> Vec<u8> {
    text.retain(|byte| !byte.is_ascii_whitespace());
    text.sort_unstable();
    text
}
