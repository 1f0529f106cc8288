//! Bundles, and the objects, libraries and programs that hold them.

#![no_main]

use cukiln_cli::contents::Contents;
use cukiln_cli::{diff, inspect, verify};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(contents) = Contents::parse(bytes) else { return };
    inspect::Report::of(&contents).map(|report| report.to_string()).ok();
    diff::Report::of(&contents, &Contents::default()).map(|report| report.to_string()).ok();
    verify::Report::of(&contents, &["9.0".parse().unwrap()]);
});
