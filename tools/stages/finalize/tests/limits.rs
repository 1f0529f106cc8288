//! Past each limit the stage refuses at once, under a cap on its address space, and writes nothing.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use cukiln_finalizer::{Tool, Toolkit};
use cukiln_formats::limits::{self, FATBIN_IMAGES, Limit, NESTING, STATEMENTS};
use tempfile::TempDir;

const PTX: &str = ".version 8.0\n.target sm_80\n.address_size 64\n";
const IR: &str = "target datalayout = \"e-i64:64-i128:128-v16:16-v32:32-n16:32:64\"
target triple = \"nvptx64-nvidia-cuda\"
define ptx_kernel void @k() { ret void }
!nvvmir.version = !{!0}
!0 = !{i32 2, i32 0}
";

/// Runs the stage in `dir` with 768 MiB and ten seconds of CPU time. `words` are the shell's.
fn run(dir: &Path, words: &str) -> Result<(), String> {
    let toolkit = Toolkit::from_root(cukiln_toolkit::for_test("13.0"));
    let tools =
        Tool::ALL.map(|it| format!("--{}={}", it.key(), toolkit.locate(it).unwrap().display()));
    let script = "ulimit -v 786432 && ulimit -t 10 && exec \"$@\" --arch sm_90 --output out";
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{script} {words}"), "sh", env!("CARGO_BIN_EXE_cukiln-finalize")]);
    let output = command.args(tools).current_dir(dir).output().unwrap();
    assert_eq!(fs::remove_file(dir.join("out")).is_ok(), output.status.success(), "{output:?}");
    match output.status.code() {
        Some(0) => Ok(()),
        Some(1) => Err(String::from_utf8_lossy(&output.stderr).into_owned()),
        _ => panic!("{output:?}"),
    }
}

#[track_caller]
fn assert_refused(name: &str, content: impl AsRef<[u8]>, words: &str) {
    let dir = TempDir::new().unwrap();
    fs::write(dir.path().join(name), content).unwrap();
    let error = run(dir.path(), name).unwrap_err();
    assert!(error.contains(name) && error.contains(words), "{error}");
}

#[test]
fn each_file_that_is_too_large_or_endless_is_refused() {
    for (name, words, limit) in [
        ("big.ptx", "big.ptx", limits::MODULE),
        ("big.ll", "big.ll", limits::MODULE),
        ("big.ltoir", "big.ltoir", limits::MODULE),
        ("big.cubin", "big.cubin", limits::MODULE),
        ("big.fatbin", "big.fatbin", limits::FATBIN),
        ("big.cu", "big.cu", limits::SOURCE),
        ("big.h", "--header big.h k.cu", limits::SOURCE),
        ("k.kernels", "k.cu", limits::SIDECAR),
        ("k.options", "k.cu", limits::SIDECAR),
        ("k.target", "k.cu", limits::SIDECAR),
        ("big.json", "--lowered big.json k.cu", limits::JSON),
        ("digest", "--ptxas-digest digest k.cu", limits::ARGUMENTS),
        ("big.params", "@big.params", limits::ARGUMENTS),
    ] {
        let dir = TempDir::new().unwrap();
        let path = dir.path().join(name);
        fs::write(dir.path().join("k.cu"), "#include \"big.h\"").unwrap();
        let assert_over = |limit: Limit| {
            let error = run(dir.path(), words).unwrap_err();
            assert!(error.contains(&format!("cannot read {name}: {limit}")), "{error}");
        };
        File::create(&path).unwrap().set_len(limit.bytes + 1).unwrap();
        assert_over(limit);
        fs::remove_file(&path).unwrap();
        symlink("/dev/zero", &path).unwrap();
        assert_over(if limit.bytes > limits::STREAM.bytes { limits::STREAM } else { limit });
    }
}

#[test]
fn nesting_is_taken_up_to_the_limit_and_refused_past_it() {
    let nested = |open: &str, inner, close: &str, depth| {
        format!("{}{inner}{}", open.repeat(depth), close.repeat(depth))
    };
    let global = |ty: String| format!("{IR}@g = addrspace(1) global {ty} zeroinitializer");
    let shapes: [(_, &dyn Fn(usize) -> String); 3] = [
        ("k.ptx", &|depth| format!("{PTX}.entry k() {}", nested("{", "ret;", "}", depth))),
        ("k.ll", &|depth| global(nested("[1 x ", "i8", "]", depth))),
        ("k.ll", &|depth| global(nested("", "i8", "*", depth))),
    ];
    for (name, text) in shapes {
        let dir = TempDir::new().unwrap();
        fs::write(dir.path().join(name), text(NESTING)).unwrap();
        run(dir.path(), name).unwrap();
        for depth in [NESTING + 1, 200_000] {
            assert_refused(name, text(depth), "nest more than 256 deep");
        }
    }
    assert_refused("k.ptx", PTX.to_owned() + &";".repeat(STATEMENTS + 1), "top-level statements");
}

#[test]
fn nvrtc_refuses_endless_includes_and_templates() {
    assert_refused("k.cu", "#include \"k.cu\"", "includes itself");
    assert_refused("k.cu", "#include \"/dev/zero\"", "not a regular file");
    let endless =
        "template <int N> struct S { static const int n = S<N + 1>::n; }; int n = S<0>::n;";
    assert_refused("k.cu", endless, "excessive recursion");
}

#[test]
fn a_stack_overflow_in_libnvvm_is_an_error() {
    let chain: String =
        (1..200_000).map(|node| format!("!{node} = !{{!{}}}\n", node + 1)).collect();
    assert_refused(
        "k.ll",
        format!("{IR}{chain}!200000 = !{{}}\n!chain = !{{!1}}"),
        "died of SIGSEGV",
    );
}

/// `count` cubins for sm_90, each of which says that `payload` decompresses to `len` bytes.
fn fatbin(count: usize, flags: u64, payload: &[u8], len: u64) -> Vec<u8> {
    let stored = payload.len() as u64;
    let header = [64 << 32 | 2, stored, stored, 90 << 32, 0, flags, 0, len].map(u64::to_le_bytes);
    let entries = [header.as_flattened(), payload].concat().repeat(count);
    let header = [0x0010_0001_ba55_ed50, entries.len() as u64].map(u64::to_le_bytes);
    [header.as_flattened(), &entries].concat()
}

#[test]
fn a_decompression_bomb_is_refused() {
    // Each gives gigabytes: blocks of 128 KiB of one byte, and one match with a very long length.
    let zstd = [b"\x28\xb5\x2f\xfd\x00\x50".to_vec(), b"\x02\x00\x10x".repeat(1 << 16)].concat();
    let lz4 = [&b"\x1fx\x01\x00"[..], &vec![0xff; 1 << 23], b"\x00\x10x"].concat();
    for (flags, bomb) in [(0x8000, zstd), (0x2000, lz4)] {
        assert_refused("k.fatbin", fatbin(1, flags, &bomb, 2 << 30), &limits::MODULE.to_string());
        assert_refused("k.fatbin", fatbin(1, flags, &bomb, 4096), "cannot decompress");
        let most = limits::MODULE.bytes;
        assert_refused("k.fatbin", fatbin(1, flags, &bomb[..10], most), "cannot decompress");
        assert_refused("k.fatbin", fatbin(5, flags, b"", most), &limits::FATBIN.to_string());
    }
    assert_refused("k.fatbin", fatbin(FATBIN_IMAGES + 1, 0, b"", 0), "more than 1024 images");
}
