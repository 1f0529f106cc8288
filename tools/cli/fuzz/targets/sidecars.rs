#![no_main]

use cukiln_formats::sidecar;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    sidecar::parse_target(bytes).ok();
    sidecar::parse_options(bytes).ok();
    sidecar::parse_kernels(bytes).ok();
});
