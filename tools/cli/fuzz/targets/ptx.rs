#![no_main]

use cukiln_formats::inventory::Inventory;
use cukiln_formats::manifest::ImageKind;
use cukiln_formats::ptx;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for entry in Inventory::read(ImageKind::Ptx, bytes).into_iter().flat_map(|it| it.entries) {
        ptx::canonical(&bytes[entry.1.code]);
    }
    ptx::merge(&[bytes, bytes]).ok();
});
