//! usage: expect_bundles CUKILN BINARY [ID KERNELS ARCHS]...
//!
//! Passes if the binary verifies and holds exactly these bundles, each once. ARCHS may be `any`.

use std::process::{Command, Stdio};

use serde_json::Value;

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, cukiln, binary, expected @ ..] = &arguments[..] else { panic!("too few arguments") };
    let run = |subcommand| {
        let mut command = Command::new(cukiln);
        let output = command.args([subcommand, "--json", binary]).stderr(Stdio::inherit()).output();
        let output = output.expect("cukiln starts");
        assert!(output.status.success(), "cukiln {subcommand} failed");
        serde_json::from_slice::<Value>(&output.stdout).expect("cukiln prints JSON")
    };
    run("verify");

    let list = |value: &Value| value.as_array().expect("a list").clone();
    let text = |value: &Value| value.as_str().expect("a string").to_owned();
    let mut expected: Vec<_> = expected.chunks(3).collect();
    expected.sort();
    let describe = |bundle: &Value| {
        let id = text(&bundle["name"]);
        let any_archs = expected.iter().any(|row| row[0] == id && row[2] == "any");
        let archs = list(&bundle["archs"]).iter().map(text).collect::<Vec<_>>().join(",");
        let kernels = list(&bundle["kernels"]).len().to_string();
        [id, kernels, if any_archs { "any".to_owned() } else { archs }]
    };
    let mut found: Vec<_> = list(&run("inspect")["bundles"]).iter().map(describe).collect();
    found.sort();
    assert_eq!(expected, found);
}
