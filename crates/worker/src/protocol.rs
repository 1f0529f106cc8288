//! The JSON form of Bazel's worker protocol.

use serde::Deserialize;

/// A `WorkRequest`: one action.
#[derive(Deserialize)]
pub(crate) struct Request {
    #[serde(default)]
    pub(crate) arguments: Vec<String>,
}

/// A `WorkResponse`, as one line.
pub(crate) fn response(code: i32, output: &str) -> String {
    format!("{}\n", serde_json::json!({ "exitCode": code, "output": output }))
}
