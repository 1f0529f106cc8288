//! Real crashes of LLVM, on shards that no rustc would write.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use cukiln_formats::stage::{Kernel, ShardKernels, VERSION};
use cukiln_io::files;

const CODEGEN: &str = env!("CARGO_BIN_EXE_cukiln-codegen");

/// Writes a shard whose one kernel has this body, and returns the arguments that lower it.
fn lowering(dir: &Path, name: &str, body: &str) -> Vec<String> {
    let path = |extension| dir.join(name).with_extension(extension).display().to_string();
    let kernel = Kernel {
        entry: "entry".to_owned(),
        name: "app::kernels::blur".to_owned(),
        arguments: Vec::new(),
        needs_cc: None,
        launch_bounds: None,
        launch_dims: 3,
    };
    let list = ShardKernels {
        version: VERSION,
        line_info: false,
        llvm_digest: String::new(),
        kernels: vec![kernel],
    };
    files::write_json(path("json"), &list).unwrap();
    let ir = format!("define void @cukiln.body.entry(ptr %p) {{\n{body}\nret void\n}}");
    std::fs::write(path("ll"), ir).unwrap();
    // No kernel here links it.
    std::fs::write(path("libdevice"), "").unwrap();
    let llvm = cukiln_toolkit::Rust::from_env().unwrap().llvm;
    vec![
        "lower".to_owned(),
        "--arch=compute_75".to_owned(),
        format!("--llvm={}", llvm.display()),
        format!("--libdevice={}", path("libdevice")),
        format!("--shard={}", path("ll")),
        format!("--shard-kernels={}", path("json")),
        format!("--ptx={}", path("ptx")),
        format!("--lowered={}", path("lowered")),
    ]
}

/// LLVM's parser recurses into each of these types.
fn overflows_the_stack() -> String {
    format!("alloca {}", "{".repeat(2_000_000))
}

fn assert_blames_cukiln(message: &str, cause: &str) {
    for part in ["`app::kernels::blur`", "compute_75", cause, "a fault in cukiln", "attach"] {
        assert!(message.contains(part), "no {part:?} in: {message}");
    }
}

fn failure(body: &str) -> String {
    let dir = tempfile::tempdir().unwrap();
    let output = Command::new(CODEGEN).args(lowering(dir.path(), "a", body)).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(!dir.path().join("a.ptx").exists());
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn each_kind_of_crash_names_the_kernel_and_blames_cukiln() {
    assert_blames_cukiln(&failure(&overflows_the_stack()), "SIGSEGV");
    assert_blames_cukiln(&failure("call void @llvm.nvvm.barrier.cluster.wait()"), "write PTX");
    let used_before_defined = "%a = add i8 %b, 1\n%b = add i8 %a, 1";
    assert_blames_cukiln(&failure(used_before_defined), "verify");
}

#[test]
fn an_unreadable_shard_is_no_crash() {
    let message = failure("not IR");
    assert!(message.contains("read the shard") && !message.contains("fault"), "{message}");
}

#[test]
fn a_worker_answers_for_each_crash_and_carries_on() {
    let dir = tempfile::tempdir().unwrap();
    let mut command = Command::new(CODEGEN);
    command.arg("--persistent_worker").stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut worker = command.spawn().unwrap();
    let mut responses = BufReader::new(worker.stdout.take().unwrap()).lines();
    let mut ask = |name: &str, body: &str| -> serde_json::Value {
        let request = serde_json::json!({ "arguments": lowering(dir.path(), name, body) });
        write!(worker.stdin.as_ref().unwrap(), "{request}").unwrap();
        serde_json::from_str(&responses.next().unwrap().unwrap()).unwrap()
    };
    for name in ["first", "second"] {
        let response = ask(name, &overflows_the_stack());
        assert_eq!(response["exitCode"], 1);
        assert_blames_cukiln(response["output"].as_str().unwrap(), "SIGSEGV");
    }
    assert_eq!(ask("good", "")["exitCode"], 0);
    assert!(dir.path().join("good.ptx").exists());
    assert!(worker.wait().unwrap().success());
}
