#![no_main]

use cukiln_formats::manifest::Manifest;
use cukiln_formats::{json, section};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    section::records(bytes).ok();
    if let Ok(manifest) = json::parse::<Manifest>(bytes) {
        assert_eq!(json::parse::<Manifest>(&json::to_bytes(&manifest)).unwrap(), manifest);
    }
});
