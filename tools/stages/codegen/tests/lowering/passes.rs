//! The options that look into the passes, and the order of what they write.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use cukiln_compiler::lower::PASSES;

use crate::shard::{CODEGEN, lowering_with};

/// Two checks that cannot be merged, so that at least one branches to the trap.
const CHECKED_STORE: &str = "
    %first = load volatile i1, ptr inttoptr (i64 64 to ptr)
    br i1 %first, label %fail, label %again
    again:
    %second = load volatile i1, ptr inttoptr (i64 64 to ptr)
    br i1 %second, label %fail, label %store
    fail:
    call void @llvm.trap()
    unreachable
    store:
    store volatile ptr @table, ptr inttoptr (i64 64 to ptr)";

/// Each of the strings comes after the table that names it.
fn table() -> String {
    let addresses: Vec<_> = (0..8).map(|index| format!("ptr @text{index}")).collect();
    let texts =
        (0..8).rev().map(|index| format!("@text{index} = constant [2 x i8] c\"t{index}\"\n"));
    format!("@table = constant [8 x ptr] [{}]\n{}", addresses.join(", "), texts.collect::<String>())
}

fn lower(dir: &Path, options: &[&str]) -> Output {
    let arguments = lowering_with(dir, "a", CHECKED_STORE, &table());
    Command::new(CODEGEN).args(arguments).args(options).current_dir(dir).output().unwrap()
}

fn ptx(dir: &Path, options: &[&str]) -> String {
    let output = lower(dir, options);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    fs::read_to_string(dir.join("a.ptx")).unwrap()
}

#[test]
fn the_code_can_be_dumped_after_each_pass_and_stays_the_same() {
    let dir = tempfile::tempdir().unwrap();
    let plain = ptx(dir.path(), &[]);
    assert_eq!(ptx(dir.path(), &["--dump-ir=all", "--dump-after=all"]), plain);
    let dumps = |folder: &str| {
        let entries = fs::read_dir(dir.path().join(folder)).unwrap();
        let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        paths
    };
    let all = dumps("all");
    assert_eq!(all.len(), PASSES.len() + 3);
    for (path, pass) in all.iter().zip(PASSES) {
        assert!(path.file_stem().unwrap().to_str().unwrap().ends_with(pass.name), "{path:?}");
    }
    assert_eq!(fs::read_to_string(&all[PASSES.len() - 1]).unwrap(), plain);

    ptx(dir.path(), &["--dump-ir=some", "--dump-after=byval,entries"]);
    let has_entry = |path: &_| fs::read_to_string(path).unwrap().contains("ptx_kernel");
    let some = dumps("some");
    assert_eq!(some.iter().map(has_entry).collect::<Vec<_>>(), [false, true, true, true, true]);
}

#[test]
fn each_pass_is_timed() {
    let dir = tempfile::tempdir().unwrap();
    assert!(lower(dir.path(), &[]).stderr.is_empty());
    let times = String::from_utf8(lower(dir.path(), &["--time"]).stderr).unwrap();
    let timed = times.lines().filter_map(|line| Some(line.split_once('/')?.1));
    assert!(timed.eq(PASSES.iter().map(|pass| pass.name)), "{times}");
}

#[test]
fn only_a_tuning_pass_can_be_turned_off() {
    let dir = tempfile::tempdir().unwrap();
    let traps = |options| ptx(dir.path(), options).matches("trap;").count();
    assert!(traps(&[]) > traps(&["--disable=traps"]));
    let refused = lower(dir.path(), &["--disable=sign_bits"]);
    assert!(!refused.status.success());
    assert!(String::from_utf8(refused.stderr).unwrap().contains("read_ahead"));
}

#[test]
fn variables_are_written_in_the_order_in_which_an_initializer_names_them() {
    let ptx = ptx(tempfile::tempdir().unwrap().path(), &[]);
    let variables: Vec<_> = ptx.lines().filter(|line| line.starts_with(".global")).collect();
    assert_eq!(variables.len(), 9);
    for (index, line) in variables[..8].iter().enumerate() {
        assert!(line.contains(&format!("text{index}")), "{ptx}");
    }
}
