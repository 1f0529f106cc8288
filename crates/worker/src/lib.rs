//! Runs a stage once, or as one of Bazel's persistent workers.
//!
//! Starting a process and loading LLVM or nvJitLink takes longer than a small shard does. A worker
//! keeps those libraries loaded, and nothing else. This crate's API is not stable.

use std::error::Error;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::process::ExitCode;

use clap::Parser;
use cukiln_formats::{files, report};
use serde::Deserialize;

type Outcome = Result<(), Box<dyn Error>>;

#[derive(Deserialize)]
struct Request {
    #[serde(default)]
    arguments: Vec<String>,
}

/// The whole of a stage's `main`.
///
/// Bazel adds one last argument: `--persistent_worker`, or `@FILE.params` where it runs the
/// action by itself. Each request, or that file, then has the other arguments.
pub fn main<Arguments: Parser>(run: impl Fn(Arguments) -> Outcome) -> ExitCode {
    let mut arguments: Vec<_> = std::env::args_os().collect();
    let last = arguments.last().and_then(|last| last.to_str()).unwrap_or_default().to_owned();
    report::exit_on_error(if last == "--persistent_worker" {
        arguments.pop();
        take_stdout().map_err(Box::from).and_then(|out| serve(&arguments, io::stdin(), out, run))
    } else if let Some(path) = last.strip_prefix('@').filter(|path| path.ends_with(".params")) {
        arguments.pop();
        files::read_text(path).map_err(Box::from).and_then(|text| {
            run(Arguments::parse_from(arguments.into_iter().chain(text.lines().map(Into::into))))
        })
    } else {
        run(Arguments::parse())
    })
}

/// Whatever a library prints then goes to standard error, and not between the responses.
fn take_stdout() -> io::Result<File> {
    let responses = rustix::io::dup(io::stdout())?;
    rustix::stdio::dup2_stdout(io::stderr())?;
    Ok(responses.into())
}

fn serve<Arguments: Parser>(
    startup: &[OsString],
    requests: impl Read,
    mut responses: impl Write,
    run: impl Fn(Arguments) -> Outcome,
) -> Outcome {
    for request in serde_json::Deserializer::from_reader(requests).into_iter::<Request>() {
        let arguments =
            startup.iter().cloned().chain(request?.arguments.into_iter().map(Into::into));
        let outcome = Arguments::try_parse_from(arguments).map_err(Box::from).and_then(&run);
        let (code, output) = match outcome {
            Ok(()) => (0, String::new()),
            Err(error) => (1, format!("error: {}\n", report::describe(&*error))),
        };
        let response = serde_json::json!({ "exitCode": code, "output": output });
        responses.write_all(format!("{response}\n").as_bytes())?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Parser)]
    struct Division {
        dividend: u32,
        divisor: u32,
    }

    #[test]
    fn a_failed_request_is_reported_and_the_next_is_served() {
        let requests = r#"{"arguments": ["0"], "inputs": []} {"arguments": ["2"]} {}"#;
        let divide =
            |it: Division| it.dividend.checked_div(it.divisor).map(drop).ok_or("by \"0\"".into());
        let mut written = Vec::new();
        serve(&["divide".into(), "6".into()], requests.as_bytes(), &mut written, divide).unwrap();
        let written = String::from_utf8(written).unwrap();
        let lines: Vec<_> = written.lines().collect();
        assert_eq!(lines[0], r#"{"exitCode":1,"output":"error: by \"0\"\n"}"#);
        assert_eq!(lines[1], r#"{"exitCode":0,"output":""}"#);
        assert!(lines[2].contains(r#""exitCode":1"#) && lines[2].contains("DIVISOR"), "{written}");
    }
}
