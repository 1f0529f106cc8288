//! Real crashes of LLVM, on shards that no rustc would write.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use crate::shard::{CODEGEN, lowering};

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
