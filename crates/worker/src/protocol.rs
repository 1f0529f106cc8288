//! The JSON form of Bazel's worker protocol.

use std::error::Error;
use std::io::Read;
use std::path::PathBuf;

use cukiln_formats::limits::Limit;
use serde::Deserialize;

/// A `WorkRequest`: one action.
#[derive(Deserialize)]
pub(crate) struct Request {
    #[serde(default)]
    pub(crate) arguments: Vec<String>,
    #[serde(default)]
    pub(crate) inputs: Vec<Input>,
}

/// A file that an action may read. Its tools are among them.
#[derive(Deserialize)]
pub(crate) struct Input {
    pub(crate) path: PathBuf,
    #[serde(default)]
    pub(crate) digest: String,
}

impl Request {
    /// The next one, or `None` where `input` has ended. Nothing after it is taken from `input`.
    pub(crate) fn read(input: impl Read, limit: Limit) -> Result<Option<Self>, Box<dyn Error>> {
        let mut input = input.take(limit.bytes);
        let request = serde_json::Deserializer::from_reader(&mut input).into_iter().next();
        if input.limit() == 0 {
            return Err(format!("cannot read a request: {limit}").into());
        }
        Ok(request.transpose()?)
    }
}

/// A `WorkResponse`, as one line.
pub(crate) fn response(code: i32, output: &str) -> String {
    format!("{}\n", serde_json::json!({ "exitCode": code, "output": output }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endless_request_is_refused() {
        let limit = Limit { what: "this test", bytes: 1 << 20 };
        let mut input =
            (&b"{\"arguments\":[\"a\"]}\n{\"arguments\":[\""[..]).chain(std::io::repeat(b'a'));
        assert_eq!(Request::read(&mut input, limit).unwrap().unwrap().arguments, ["a"]);
        let error = Request::read(&mut input, limit).err().unwrap().to_string();
        assert!(error.contains("larger than 1 MiB"), "{error}");
    }
}
