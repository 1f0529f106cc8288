//! Past each limit the stage refuses at once, under a cap on its address space, and writes nothing.

use std::fs::{self, File};
use std::process::Command;

use cukiln_formats::limits;

#[test]
fn each_file_that_is_too_large_is_refused() {
    for (words, limit) in [
        ("--image big.ll --record small", limits::MODULE),
        ("--image small --record big.ll", limits::JSON),
        ("--deferred big.ll", limits::MODULE),
    ] {
        let dir = tempfile::tempdir().unwrap();
        File::create(dir.path().join("big.ll")).unwrap().set_len(limit.bytes + 1).unwrap();
        fs::write(dir.path().join("small"), "{}").unwrap();
        let script =
            format!("ulimit -v 131072 && exec \"$0\" --name a --bundle b --manifest m {words}");
        let mut command = Command::new("sh");
        command.args(["-c", &script, env!("CARGO_BIN_EXE_cukiln-pack")]).current_dir(&dir);
        let error = String::from_utf8(command.output().unwrap().stderr).unwrap();
        assert!(error.contains(&format!("cannot read big.ll: {limit}")), "{error}");
        assert_eq!(fs::read_dir(&dir).unwrap().count(), 2);
    }
}
