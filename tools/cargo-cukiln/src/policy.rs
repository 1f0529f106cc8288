//! The facts that this program shares with Bazel and Nix. `rules/policy/policy.bzl` explains each.

use std::sync::LazyLock;

use serde::Deserialize;

/// `policy.toml` is a link to that file, of which `cargo package` takes a copy along.
pub static POLICY: LazyLock<Policy> = LazyLock::new(|| {
    toml::from_str(include_str!("../policy.toml")).expect("the tests read the policy")
});

#[derive(Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub struct Policy {
    pub default_archs: Vec<String>,
    on_by_default: Vec<Switch>,
    pub max_shards: usize,

    pub device_flags: Vec<String>,
    pub kernel_debug_info: u8,
    pub overflow_flag: String,
    pub host_codegen_options: Vec<String>,
    pub host_flags: Vec<String>,
    pub host_switches: Vec<String>,
    pub kept_flags: Vec<String>,
    pub anchor_variable: String,
    pub device_pass_variable: String,

    pub instances_file: String,
    pub lowered_suffix: String,
    pub bundle_file: String,
    pub manifest_file: String,
    pub crate_id_file: String,
    pub no_fma_file: String,
    pub link_arguments_file: String,
    pub anchor_file: String,
    pub sidecar_extensions: Vec<String>,
}

/// A setting that is on or off.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Switch {
    Fma,
    LineInfo,
    PanicReports,
}

impl Switch {
    pub fn is_on_by_default(self) -> bool {
        POLICY.on_by_default.contains(&self)
    }
}

/// One list of `rules/policy/cases.bzl`.
#[cfg(test)]
pub fn cases<T: serde::de::DeserializeOwned>(name: &str) -> Vec<T> {
    tests::list(include_str!("../policy_cases.toml"), name)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::fs;
    use std::path::PathBuf;

    use cukiln_io::{modules, sidecars};

    use super::*;

    pub fn list<T: serde::de::DeserializeOwned>(document: &str, name: &str) -> Vec<T> {
        let mut lists: toml::Table = toml::from_str(document).unwrap();
        let list: Vec<T> = lists.remove(name).unwrap().try_into().unwrap();
        assert!(!list.is_empty(), "{name}");
        list
    }

    #[test]
    fn the_extensions_are_those_that_the_stages_use() {
        let extensions = |name| list::<String>(include_str!("../policy.toml"), name);
        let dir = tempfile::tempdir().unwrap();
        let stem = dir.path().join("module");
        let options = cukiln_formats::sidecar::options(true, false);
        sidecars::write(&stem, "sm_80".parse().unwrap(), options, ["kernel"]).unwrap();
        let written = fs::read_dir(&dir).unwrap().map(|file| file.unwrap().path());
        let expected =
            extensions("SIDECAR_EXTENSIONS").into_iter().map(|it| stem.with_extension(it));
        assert_eq!(written.collect::<BTreeSet<_>>(), expected.collect());

        for extension in extensions("MODULE_EXTENSIONS") {
            let path = stem.with_extension(&extension);
            fs::write(&path, "text").unwrap();
            assert_eq!(modules::read(path).unwrap().language.extension(), extension);
        }
    }

    #[test]
    fn the_shards_have_the_names_that_extract_gives_them() {
        let policy: toml::Table = toml::from_str(include_str!("../policy.toml")).unwrap();
        let name = |key: &str| PathBuf::from(format!("7{}", policy[key].as_str().unwrap()));
        let expected = ["SHARD_BITCODE_SUFFIX", "SHARD_KERNELS_SUFFIX"].map(name);
        assert_eq!(cukiln_codegen::shard_files("".as_ref(), 7), expected);
    }

    #[test]
    fn an_anchor_has_the_symbol_that_bazel_asks_the_linker_for() {
        for (id, symbol) in cases::<(String, String)>("ANCHOR_SYMBOLS") {
            assert_eq!(cukiln_formats::anchor_symbol(&id), symbol);
        }
    }
}
