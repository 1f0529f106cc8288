//! Tells the variables that Cargo sets for one crate from those that the whole build inherited.
//!
//! A stored command needs the first kind. The second may hold secrets, which must not reach the disk.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::process::Command;

use cukiln_formats::digest::blake3_hex;

/// Holds a digest of each inherited variable.
const VARIABLE: &str = "CUKILN_CARGO_INHERITED";
/// Names the job server, which lasts for one build.
const JOB_SERVER: &str = "CARGO_MAKEFLAGS";

fn digest(name: &OsStr, value: &OsStr) -> String {
    format!("{:.12}", blake3_hex(&[name, value].map(OsStr::as_encoded_bytes).join(&b'=')))
}

/// Notes, for the wrappers, all that `cargo` will start with.
pub fn note(cargo: &mut Command) {
    let set = cargo.get_envs().filter_map(|(name, value)| Some(digest(name, value?)));
    let all = std::env::vars_os().map(|(name, value)| digest(&name, &value)).chain(set);
    cargo.env(VARIABLE, Vec::from_iter(all).join(" "));
}

/// In a wrapper, the variables that are this crate's own.
pub fn others() -> BTreeMap<String, String> {
    let noted = std::env::var(VARIABLE).unwrap_or_default();
    let inherited: HashSet<_> = noted.split(' ').collect();
    let is_own = |name: &OsStr, value: &OsStr| {
        // Under `cargo run`, a crate's value of these may be the inherited one, and another crate's not.
        let is_cargos = ["CARGO_PKG_", "CARGO_MANIFEST_", "CARGO_CRATE_", "OUT_DIR"]
            .iter()
            .any(|prefix| name.as_encoded_bytes().starts_with(prefix.as_bytes()));
        is_cargos
            || name != VARIABLE && name != JOB_SERVER && !inherited.contains(&*digest(name, value))
    };
    let own = std::env::vars_os().filter(|(name, value)| is_own(name, value));
    own.filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok())).collect()
}
