//! Past each limit the commands refuse at once, under a cap on their address space.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use cukiln_formats::limits;

/// Runs `cukiln` in `dir` with 768 MiB and ten seconds of CPU time.
#[track_caller]
fn assert_refused(dir: &Path, arguments: &str, words: &str) {
    let script = format!("ulimit -v 786432 && ulimit -t 10 && exec \"$0\" {arguments}");
    let mut command = Command::new("sh");
    command.args(["-c", &script, env!("CARGO_BIN_EXE_cukiln")]).current_dir(dir);
    let output = command.output().unwrap();
    let error = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && error.contains(words), "{output:?}");
    assert!(output.stdout.is_empty(), "{output:?}");
}

#[test]
fn a_file_that_is_too_large_or_endless_is_refused() {
    let dir = tempfile::tempdir().unwrap();
    let sparse = |name, len| File::create(dir.path().join(name)).unwrap().set_len(len).unwrap();
    sparse("over", limits::FILE.bytes + 1);
    sparse("within", limits::FILE.bytes);
    for command in ["inspect FILE", "verify FILE", "diff FILE FILE"] {
        for (file, words) in [
            ("over", limits::FILE.to_string()),
            ("within", "cannot read within: out of memory".to_owned()),
            ("/dev/zero", limits::STREAM.to_string()),
        ] {
            assert_refused(dir.path(), &command.replace("FILE", file), &words);
        }
    }
    sparse("a.oxart", 0);
    sparse("a.manifest.json", limits::JSON.bytes + 1);
    assert_refused(dir.path(), "inspect a.oxart", &limits::JSON.to_string());
}

#[test]
fn json_that_nests_without_end_is_refused() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("a.oxart"), "").unwrap();
    for field in ["images", "unknown"] {
        let text = format!("{{\"version\":1,\"{field}\":{}", "[".repeat(1 << 20));
        fs::write(dir.path().join("a.manifest.json"), text).unwrap();
        assert_refused(dir.path(), "inspect a.oxart", "malformed JSON");
    }
}

#[test]
fn the_manual_states_each_limit() {
    use limits::*;
    let manual = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/formats.md");
    let manual = fs::read_to_string(manual).unwrap();
    let row =
        |start: &str| manual.lines().rfind(|it| it.starts_with(&format!("| {start}"))).unwrap();
    for (start, limit) in [
        ("A sidecar", SIDECAR),
        ("A `pyproject.toml`", PROJECT),
        ("C++ source", SOURCE),
        ("A stage's arguments", ARGUMENTS),
        ("JSON", JSON),
        ("A pipe or device", STREAM),
        ("PTX", MODULE),
        ("NVVM IR", MODULE),
        ("A cubin", MODULE),
        ("A fatbin", FATBIN),
        ("Any other file", FILE),
    ] {
        assert!(row(start).contains(&format!("| {}", limit.size())), "{}", row(start));
    }
    for (start, count) in
        [("PTX", NESTING), ("PTX", STATEMENTS), ("NVVM IR", NESTING), ("A fatbin", FATBIN_IMAGES)]
    {
        assert!(row(start).replace(',', "").contains(&format!(" {count} ")), "{}", row(start));
    }
}
