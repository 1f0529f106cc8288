use std::fs;

use cukiln_formats::json;
use cukiln_formats::sidecar::{self, DebugInfo, Sidecars};
use cukiln_io::sidecars::{self, SidecarError};
use cukiln_packaging::sidecar::{WriteError, write_for};

use crate::stored::LOWERED;

const TARGET: (&str, &str) = ("target", "sm_90a\ncompile-options=v1\n");
const OPTIONS: (&str, &str) =
    ("options", "cuda-oxide-compile-options-v2\nfma-contraction=off\ndebug=full\n");
const KERNELS: (&str, &str) = ("kernels", "cuda-oxide expected-kernels v1\nfill\nscan\n");

fn read_saved_as(
    files: &[(&str, &str)],
    save: fn(&str) -> Vec<u8>,
) -> Result<Sidecars, SidecarError> {
    let dir = tempfile::tempdir().unwrap();
    let module = dir.path().join("k.v2.ll");
    for (extension, text) in files {
        fs::write(dir.path().join(format!("k.v2.{extension}")), save(text)).unwrap();
    }
    sidecars::read(&module)
}

fn read(files: &[(&str, &str)]) -> Result<Sidecars, SidecarError> {
    read_saved_as(files, |text| text.into())
}

#[test]
fn sidecars_read_the_same_however_they_were_saved() {
    let expected = Sidecars {
        arch: Some("sm_90a".parse().unwrap()),
        options: Some(sidecar::options(false, false).with_debug_policy(DebugInfo::Full)),
        kernels: Some(["fill", "scan"].map(String::from).into()),
    };
    let ways: [fn(&str) -> Vec<u8>; 6] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| {
            format!("\u{feff}{}", text.replace('\n', "\r\n"))
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
        |text| text.replace('\n', "\r").into(),
        |text| text.trim_end().into(),
        |text| format!("\n {}", text.replace('\n', " \t\n\n")).into(),
    ];
    for save in ways {
        assert_eq!(read_saved_as(&[TARGET, OPTIONS, KERNELS], save).unwrap(), expected);
    }
}

#[test]
fn a_compilers_module_fails_closed() {
    for (files, named) in [
        (&[TARGET, OPTIONS][..], "k.v2.kernels is missing"),
        (&[TARGET, KERNELS], "k.v2.options is missing"),
        (&[TARGET, OPTIONS, ("kernels", "")], "k.v2.kernels is malformed"),
        (
            &[TARGET, OPTIONS, ("kernels", "cuda-oxide expected-kernels v2\n")],
            "k.v2.kernels is malformed",
        ),
        (
            &[TARGET, OPTIONS, ("kernels", "cuda-oxide expected-kernels v1\na b\n")],
            "\"a b\" is not one",
        ),
        (
            &[TARGET, KERNELS, ("options", "cuda-oxide-compile-options-v1\n")],
            "k.v2.options is malformed",
        ),
        (&[("target", "sm_90\ncompile-options=v2\n")], "k.v2.target is malformed"),
    ] {
        let error = read(files).unwrap_err().to_string();
        assert!(error.contains(named) && error.contains("rebuild"), "{error}");
    }
}

#[test]
fn a_hand_written_module_uses_what_is_there() {
    assert_eq!(read(&[]).unwrap(), Sidecars::default());
    let sidecars =
        read(&[("target", "compute_80"), ("kernels", "cuda-oxide expected-kernels v1\n")]);
    let arch = Some("compute_80".parse().unwrap());
    assert_eq!(sidecars.unwrap(), Sidecars { arch, options: None, kernels: Some([].into()) });
}

#[test]
fn an_interrupted_write_leaves_no_target() {
    let dir = tempfile::tempdir().unwrap();
    let (module, lowered) = (dir.path().join("k.ptx"), json::parse(LOWERED).unwrap());
    let write = |arch: &str| write_for(&module, &lowered, arch.parse().unwrap());
    write("sm_86").unwrap();
    assert!(matches!(write("sm_75"), Err(WriteError::Arch { .. })));
    // A folder in a sidecar's place stops the next write half-way.
    fs::remove_file(module.with_extension("kernels")).unwrap();
    fs::create_dir(module.with_extension("kernels")).unwrap();
    write("sm_90").unwrap_err();
    assert!(!module.with_extension("target").exists());
}
