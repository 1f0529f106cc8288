//! What is read from cubins is what the real assemblers put there.

use cukiln_finalizer::{Error, Link, Toolkit, finalize};
use cukiln_formats::inventory::{Inventory, InventoryError};
use cukiln_formats::json;
use cukiln_formats::manifest::ImageKind;
use cukiln_toolkit::Cuda;

use crate::support::*;

const TWO_KERNELS: &str = "
.visible .func helper() { ret; }
.visible .entry small(.param .u64 a, .param .u8 b, .param .align 4 .b8 c[12]) {
    .shared .b8 tile[100];
    st.volatile.shared.u8 [tile + 99], 1;
    ret;
}
.visible .entry large(.param .align 1 .b8 a[3], .param .align 8 .b8 b[20000]) { ret; }";

#[test]
fn cubins_show_their_arch_entries_and_parameters() {
    let files = Files::new();
    let source = files.write("k.ptx", ptx(TWO_KERNELS));
    for toolkit in &toolkits() {
        for name in ["sm_80", "sm_90", "sm_90a", "sm_100", "sm_100a", "sm_100f", "sm_120"] {
            let cubin = link(toolkit, name, &[&source]).unwrap().bytes;
            let inventory = Inventory::read(ImageKind::Cubin, &cubin).unwrap();
            assert_eq!(inventory.arch, arch(name.trim_end_matches('f')));
            let entries = inventory.entries.iter().map(|(name, it)| (&**name, &*it.parameters));
            assert_eq!(
                entries.collect::<Vec<_>>(),
                [("large", &[3, 20000][..]), ("small", &[8, 1, 12])]
            );
            let small = inventory.entries["small"].resources.unwrap();
            assert_eq!(small.shared_bytes, if name == "sm_80" { 100 } else { 1124 }, "{name}");
            assert!(small.registers > 0 && small.spills == 0 && small.stack_bytes == 0);
        }
    }
}

#[test]
fn spills_are_seen() {
    let files = Files::new();
    let source = "extern \"C\" __global__ void __launch_bounds__(1024, 2) k(volatile float* p) {
        float v[64];
        _Pragma(\"unroll\") for (int i = 0; i < 64; i++) v[i] = p[i];
        _Pragma(\"unroll\") for (int i = 0; i < 64; i++) p[i] = v[63 - i];
    }";
    for toolkit in &toolkits() {
        let cubin = link(toolkit, "sm_80", &[&files.write("k.cu", source)]).unwrap().bytes;
        let used =
            Inventory::read(ImageKind::Cubin, &cubin).unwrap().entries["k"].resources.unwrap();
        // 2,048 threads share 65,536 registers, so at least half of the values cannot stay.
        assert!(
            used.registers == 32 && used.stack_bytes >= 32 * 4 && used.spills >= 2 * 32,
            "{used:?}"
        );
    }
}

#[test]
fn an_empty_or_partial_image_fails() {
    let files = Files::new();
    for output in ["sm_80", "compute_80"] {
        let empty = files.emit("empty.ptx", ptx(".visible .func a() { ret; }"), output, &["a"]);
        assert_eq!(lost(link(&toolkit(), output, &[&empty])), ("a".into(), "".into()));
        let partial =
            files.emit("part.ptx", ptx(TWO_KERNELS), output, &["small", "helper", "gone"]);
        assert_eq!(
            lost(link(&toolkit(), output, &[&partial])),
            ("gone helper".into(), "large small".into())
        );
    }
}

#[test]
fn a_cubin_that_is_cut_short_is_unreadable() {
    let files = Files::new();
    let cubin =
        link(&toolkit(), "sm_80", &[&files.write("k.ptx", ptx(TWO_KERNELS))]).unwrap().bytes;
    for len in [1, 63, cubin.len() / 2, cubin.len() - 1] {
        let result = link(&toolkit(), "sm_80", &[&files.write("cut.cubin", &cubin[..len])]);
        assert!(matches!(
            result,
            Err(Error::Input(_, InventoryError::UnreadableEntryInventory { .. }))
        ));
    }
}

#[test]
fn an_entry_must_take_what_its_signature_passes() {
    let lowered = br#"{"version":1,"arch":"compute_80","fma":true,"line_info":false,"omitted":[],
        "shard_digest":"","tools":{},"kernels":[{"entry":"k","name":"demo::k","launch_dims":1,
        "arguments":[{"name":"f","kind":"value","type":{"size":12,"align":4}}]}]}"#;
    let files = Files::new();
    for output in ["sm_80", "compute_80"] {
        let link = |parameter| {
            let source =
                files.write("k.ptx", ptx(&format!(".visible .entry k({parameter}) {{ ret; }}")));
            let link =
                Link { lowered: Some(json::parse(lowered).unwrap()), ..job(output, &[&source]) };
            finalize(&toolkit(), None, &link)
        };
        assert!(link(".param .align 4 .b8 f[12]").unwrap().image.parameters.is_empty());
        assert_fails(
            link(".param .u64 f"),
            "demo::k takes parameters of [8] bytes in the image, but its launcher passes [12]",
        );
    }
}

#[test]
fn the_lock_lists_the_archs_that_each_toolkit_has() {
    for release in Cuda::pinned().toolkits.keys() {
        let toolkit = Toolkit::from_root(cukiln_toolkit::for_test(release));
        assert_eq!(toolkit.version().unwrap(), *release);
        let mut pinned = Cuda::pinned().toolkits[release].archs.clone();
        let mut found = toolkit.archs().unwrap();
        pinned.sort();
        found.sort();
        assert_eq!(found, pinned);
    }
    let files = Files::new();
    assert_fails(
        link(&toolkit(), "sm_70", &[&files.write("k.cu", "int x;")]),
        "sm_70; it has sm_75, sm_80",
    );
}
