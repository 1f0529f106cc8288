//! The variables that Cargo sets for one crate. The others are the same for all, and may hold secrets.

use std::collections::BTreeMap;
use std::path::Path;

use cukiln_io::files;

const CARGOS_PREFIXES: [&str; 7] = [
    "CARGO_BIN_",
    "CARGO_CRATE_NAME",
    "CARGO_MANIFEST_",
    "CARGO_PKG_",
    "CARGO_PRIMARY_PACKAGE",
    "CARGO_TARGET_TMPDIR",
    "OUT_DIR",
];

/// Where Cargo keeps what a build script printed, from `OUT_DIR`, in each layout of its folders.
const PRINTED: [&str; 2] = ["../output", "../run/stdout"];

/// Those of the crate that this process compiles.
pub fn own() -> BTreeMap<String, String> {
    let out_dir = std::env::var_os("OUT_DIR");
    let logs = out_dir.iter().flat_map(|dir| PRINTED.map(|file| Path::new(dir).join(file)));
    let printed = logs.filter_map(|log| files::read(log).ok()).collect::<Vec<_>>().concat();
    let printed = String::from_utf8_lossy(&printed);
    let is_own = |name: &str| {
        CARGOS_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
            || printed.contains(&format!(":rustc-env={name}="))
    };
    let all = std::env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    all.filter(|(name, _)| is_own(name)).collect()
}
