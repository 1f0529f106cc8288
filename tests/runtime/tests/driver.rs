//! A driver that is a stub or too old is an error, not a panic. A real one of that kind cannot be
//! had, so each is a mock `libcuda.so.1`, with no unversioned name beside it.

use std::process::Command;

/// Runs the probe and returns its exit code and all that it printed.
fn probe(mock_source: &str, settings: &[(&str, &str)]) -> (Option<i32>, String) {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("mock.rs");
    std::fs::write(&source, mock_source).unwrap();
    let mut rustc = Command::new("rustc");
    rustc.args(["--crate-type=cdylib", "-o"]).arg(folder.path().join("libcuda.so.1")).arg(source);
    assert!(rustc.status().unwrap().success());
    // A machine with a real driver has this name too, and cudarc tries it first.
    if std::path::Path::new("/proc/driver/nvidia").exists() {
        std::os::unix::fs::symlink("libcuda.so.1", folder.path().join("libcuda.so")).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_runtime-test"));
    let output = command
        .env_clear()
        .env("LD_LIBRARY_PATH", folder.path())
        .envs(settings.iter().copied())
        .output()
        .unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn driver_of_version(version: i32) -> String {
    format!(
        r#"#[no_mangle] extern "C" fn cuDriverGetVersion(out: &mut i32) -> i32 {{ *out = {version}; 0 }}"#
    )
}

#[test]
fn an_unusable_driver_is_named() {
    let cases = [
        (driver_of_version(11_040), "is for CUDA 11.4; cukiln needs one for CUDA 12.0 or later"),
        (driver_of_version(13_000), "is a stub or too old: it lacks cuInit"),
        (String::new(), "is a stub or too old: it lacks cuDriverGetVersion"),
    ];
    for (mock, expected) in cases {
        let (code, output) = probe(&mock, &[("CUKILN_DEVICE", "gpu")]);
        assert!(code == Some(1) && output.contains(expected), "{code:?}: {output}");
    }
}

#[test]
fn the_environment_chooses_and_never_falls_back() {
    let cases: [(&[_], _, _); 5] = [
        (&[], 0, "running on the CPU executor: this program was built with no device code"),
        (&[("CUKILN_DEVICE", " cpu\r")], 0, "the CPU executor"),
        (&[("CUKILN_DEVICE", "gpu:first")], 1, "use gpu, gpu:N or cpu"),
        (&[("CUKILN_EXPECT_ARCH", "sm_90")], 1, "the NVIDIA driver"),
        (
            &[("CUKILN_EXPECT_ARCH", "sm_90"), ("CUKILN_DEVICE", "cpu")],
            1,
            "asks for sm_90, but this is the CPU",
        ),
    ];
    for (settings, expected_code, expected) in cases {
        let (code, output) = probe("", settings);
        assert!(code == Some(expected_code) && output.contains(expected), "{settings:?}: {output}");
    }
}
