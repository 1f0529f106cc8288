#![no_main]

use cukiln_formats::inventory::Inventory;
use cukiln_formats::manifest::ImageKind;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for entry in Inventory::read(ImageKind::Cubin, bytes).into_iter().flat_map(|it| it.entries) {
        assert!(bytes.get(entry.1.code).is_some());
    }
});
