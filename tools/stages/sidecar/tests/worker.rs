//! The stage as one of Bazel's persistent workers.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

#[test]
fn a_failed_request_is_reported_and_the_next_is_served() {
    let folder = tempfile::TempDir::with_prefix("cukiln worker ").unwrap();
    let [lowered, module] = ["k.json", "k.ptx"].map(|name| folder.path().join(name));
    let mut worker = Command::new(env!("CARGO_BIN_EXE_cukiln-sidecar"))
        .args(["--arch=sm_80", "--persistent_worker"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut responses = BufReader::new(worker.stdout.take().unwrap()).lines();
    let mut ask = || -> Value {
        let request =
            json!({ "arguments": ["--lowered", lowered, "--module", module], "inputs": [] });
        writeln!(worker.stdin.as_ref().unwrap(), "{request}").unwrap();
        serde_json::from_str(&responses.next().unwrap().unwrap()).unwrap()
    };

    let failure = ask();
    assert_eq!(failure["exitCode"], 1);
    assert!(failure["output"].as_str().unwrap().contains("k.json"), "{failure}");
    let description = json!({
        "version": 1, "arch": "compute_80", "fma": true, "line_info": false,
        "kernels": [], "omitted": [], "shard_digest": "", "tools": {},
    });
    std::fs::write(&lowered, description.to_string()).unwrap();
    for _ in 0..2 {
        assert_eq!(ask(), json!({ "exitCode": 0, "output": "" }));
        std::fs::remove_file(module.with_extension("target")).unwrap();
    }
    assert!(worker.wait().unwrap().success());
}
