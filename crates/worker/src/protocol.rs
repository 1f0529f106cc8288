//! The JSON form of Bazel's worker protocol.

use std::error::Error;
use std::io::Read;

use cukiln_formats::limits;
use serde::Deserialize;

/// A `WorkRequest`: one action.
#[derive(Deserialize)]
pub(crate) struct Request {
    #[serde(default)]
    pub(crate) arguments: Vec<String>,
}

impl Request {
    /// The next one, or `None` where `input` has ended. Nothing after it is taken from `input`.
    pub(crate) fn read(input: impl Read) -> Result<Option<Self>, Box<dyn Error>> {
        let mut input = input.take(limits::ARGUMENTS.bytes);
        let request = serde_json::Deserializer::from_reader(&mut input).into_iter().next();
        if input.limit() == 0 {
            return Err(format!("cannot read a request: {}", limits::ARGUMENTS).into());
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
        let mut input =
            (&b"{\"arguments\":[\"a\"]}\n{\"arguments\":[\""[..]).chain(std::io::repeat(b'a'));
        assert_eq!(Request::read(&mut input).unwrap().unwrap().arguments, ["a"]);
        let error = Request::read(&mut input).err().unwrap().to_string();
        assert!(error.contains("larger than 64 MiB"), "{error}");
    }
}
