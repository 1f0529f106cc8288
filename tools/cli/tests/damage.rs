//! Every reader survives truncation and corruption: no panic, and no allocation that a length in
//! the input could have driven.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::path::Path;

use cukiln_cli::contents::Contents;
use cukiln_cli::{diff, inspect, verify};
use cukiln_finalizer::{Link, Toolkit, finalize};
use cukiln_formats::inventory::Inventory;
use cukiln_formats::manifest::{ImageKind, Manifest};
use cukiln_formats::module::{Language, Module};
use cukiln_formats::{bundle, json, ptx, section, sidecar};
use cukiln_packaging::{anchor, pack};

const PTX: &str = ".version 8.0\n.target sm_80\n.address_size 64\n// a comment\n\
    .extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);\n\
    .global .u32 table[2] = {1, 2};\n.weak .func f() { ret; }\n\
    .visible .entry k(.param .u64 a, .param .align 4 .b8 b[12]) { /* more */ .loc 1 1 1\n\
    .shared .b8 tile[64]; st.volatile.shared.u8 [tile], 1; call f; ret; }\n\
    .file 1 \"k.rs\"\n.section .debug_str { $L: .b8 0 }\n";

thread_local!(static LARGEST: Cell<usize> = const { Cell::new(0) });

struct Watched;

// SAFETY: every call goes on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST.set(LARGEST.get().max(layout.size()));
        // SAFETY: the caller's promises are those that this needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Watched = Watched;

/// Gives `accepts` every prefix of `sample` and seeded corruptions of it.
fn damage(sample: &[u8], accepts: impl Fn(&[u8]) -> bool) {
    assert!(accepts(sample), "the sample must be sound");
    let mut random = fastrand::Rng::with_seed(1);
    let truncated = (0..sample.len()).map(|len| sample[..len].to_vec());
    let corrupted = (0..3000).map(|_| {
        let mut bytes = sample.to_vec();
        for _ in 0..random.usize(1..4) {
            let start = random.usize(..bytes.len());
            let end = bytes.len().min(start + [1, 2, 4, 8][random.usize(..4)]);
            let other = sample[random.usize(..sample.len())];
            bytes[start..end].fill([0, 0x7f, 0xff, b'9', other, random.u8(..)][random.usize(..6)]);
        }
        bytes
    });
    let mut refused = 0;
    for bytes in truncated.chain(corrupted) {
        LARGEST.set(0);
        refused += usize::from(!accepts(&bytes));
        assert!(LARGEST.get() <= 4096 + 8 * sample.len(), "{} bytes for {bytes:?}", LARGEST.get());
    }
    assert!(refused > 0, "a reader that takes everything checks nothing");
}

fn packed(release: &str) -> (Vec<u8>, Manifest) {
    let toolkit = Toolkit::from_root(cukiln_toolkit::for_test(release));
    let language = Language::Compiled(ImageKind::Ptx);
    let module =
        Module { path: "k.ptx".into(), language, bytes: PTX.into(), sidecars: Default::default() };
    let images = ["sm_90a", "compute_80"].map(|arch| {
        let link = Link::new(arch.parse().unwrap(), vec![module.clone()]);
        let finalized = finalize(&toolkit, None, &link).unwrap();
        (finalized.bytes, link.record(finalized.image))
    });
    pack::pack("demo", images.into(), &[module]).unwrap()
}

/// Runs all that the commands do with a file.
fn verifies(contents: cukiln_cli::Result<Contents<'_>>) -> bool {
    let Ok(contents) = contents else { return false };
    inspect::Report::of(&contents).map(|report| report.to_string()).ok();
    diff::Report::of(&contents, &Contents::default()).map(|report| report.to_string()).ok();
    verify::Report::of(&contents, &["9.0".parse().unwrap()]).problems.is_empty()
}

#[test]
fn sidecars() {
    damage(b"sm_90a\ncompile-options=v1\n", |bytes| sidecar::parse_target(bytes).is_ok());
    damage(sidecar::options(false, true).sidecar_text().as_bytes(), |it| {
        sidecar::parse_options(it).is_ok()
    });
    let kernels = "\u{feff}cuda-oxide expected-kernels v1\r\na\r\nb\r\n";
    let wide: Vec<_> = kernels.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for sample in [kernels.as_bytes(), &wide] {
        damage(sample, |bytes| sidecar::parse_kernels(bytes).is_ok());
    }
}

#[test]
fn ptx() {
    damage(PTX.as_bytes(), |bytes| Inventory::read(ImageKind::Ptx, bytes).is_ok());
    damage(PTX.as_bytes(), |bytes| ptx::merge(&[bytes, PTX.as_bytes(), bytes]).is_ok());
}

#[test]
fn cubins() {
    for release in ["12.9", "13.0"] {
        let (oxart, manifest) = packed(release);
        let cubin = bundle::payload(&oxart, &manifest.images[1]).unwrap();
        damage(cubin, |bytes| verifies(Contents::read(Path::new("k.cubin"), bytes)));
    }
}

#[test]
fn bundles() {
    let (oxart, manifest) = packed("13.0");
    let image = &manifest.images[1];
    let sound = bundle::payload(&oxart, image).unwrap();
    damage(&oxart, |bytes| {
        bundle::payload(bytes, image).inspect(|it| assert_eq!(*it, sound)).is_ok()
    });
    damage(&oxart, |bytes| verifies(Contents::parse(bytes)));
}

#[test]
fn manifests() {
    let (_, manifest) = packed("13.0");
    damage(&json::to_bytes(&manifest), |bytes| json::parse::<Manifest>(bytes).is_ok());
    damage(&section::encode(&manifest, None, 8).unwrap(), |bytes| section::records(bytes).is_ok());
}

#[test]
fn libraries() {
    let (oxart, manifest) = packed("13.0");
    let archive = anchor::archive(&anchor::object(&oxart, &manifest, None).unwrap(), "demo");
    damage(&archive, |bytes| verifies(Contents::parse(bytes)));
}
