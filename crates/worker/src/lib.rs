//! Runs a stage once, or as one of Bazel's persistent workers.
//!
//! Starting a process and loading LLVM or nvJitLink takes longer than compiling a small shard. A
//! worker keeps those libraries loaded between actions, and no other state in memory. This crate's API is
//! not stable.

mod crash;
mod each_shard;
mod kept;
mod protocol;
mod stage;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::sync::{Mutex, MutexGuard, PoisonError};

use clap::Parser;
use cukiln_formats::limits;
use cukiln_io::files;
use cukiln_plumbing::report;

pub use self::crash::explain_signals;
use self::each_shard::EachShard;
use self::protocol::{Request, response};
use self::stage::{Outcome, Stage};

/// The warnings of the current request. `None` outside a worker.
fn warnings() -> MutexGuard<'static, Option<String>> {
    static WARNINGS: Mutex<Option<String>> = Mutex::new(None);
    WARNINGS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Shows a warning. In a worker it goes into the response, because Bazel hides a worker's standard
/// error.
pub fn warn(message: &str) {
    match &mut *warnings() {
        Some(warnings) => *warnings += &format!("warning: {message}\n"),
        None => eprintln!("warning: {message}"),
    }
}

/// The whole of a stage's `main`.
///
/// Bazel adds one last argument: `--persistent_worker`, or `@FILE.params` where it runs the
/// action by itself. Each request, or that file, then has the other arguments.
pub fn main<Arguments: Parser>(run: impl Fn(Arguments) -> Outcome + Sync) -> ExitCode {
    let mut arguments: Vec<_> = std::env::args_os().collect();
    let last = arguments.last().and_then(|last| last.to_str()).unwrap_or_default().to_owned();
    report::exit_on_error(if last == "--persistent_worker" {
        work(&arguments, run)
    } else if let Some(path) = last.strip_prefix('@').filter(|path| path.ends_with(".params")) {
        arguments.pop();
        files::read_text_within(path, limits::ARGUMENTS).map_err(Box::from).and_then(|text| {
            let lines = text.lines().map(String::from).collect();
            let request = Request { arguments: lines, inputs: Vec::new() };
            perform(&arguments, request, &|arguments| run(Arguments::parse_from(arguments)))
        })
    } else {
        run(Arguments::parse())
    })
}

/// Does one action, whose arguments follow those in `startup`.
fn perform(startup: &[OsString], request: Request, run: &Stage<'_>) -> Outcome {
    match EachShard::parse(&request.arguments)? {
        Some(each) => each.run(startup, &request.inputs, run),
        None => run(startup
            .iter()
            .cloned()
            .chain(request.arguments.into_iter().map(Into::into))
            .collect()),
    }
}

/// Answers Bazel's requests until there are no more. `command` is this process's command line.
fn work<Arguments: Parser>(
    command: &[OsString],
    run: impl Fn(Arguments) -> Outcome + Sync,
) -> Outcome {
    let mut responses = take_stdout()?;
    crash::answer_as_worker(responses.as_raw_fd(), command)?;
    let startup = &command[..command.len() - 1];
    while let Some(request) = Request::read(io::stdin().lock(), limits::ARGUMENTS)? {
        *warnings() = Some(String::new());
        let outcome = perform(startup, request, &|it| run(Arguments::try_parse_from(it)?));
        let (code, output) = match outcome {
            Ok(()) => (0, String::new()),
            Err(error) => (1, format!("error: {}\n", report::describe(&*error))),
        };
        let output = warnings().take().unwrap_or_default() + &output;
        responses.write_all(response(code, &output).as_bytes())?;
        if code != 0 {
            // A failure may leave LLVM or nvJitLink in any state, so the worker restarts by `exec`.
            // If it exited instead, Bazel could send its next request to the dying process.
            let mut fresh = Command::new(std::env::current_exe()?);
            return Err(fresh.args(&command[1..]).stdout(responses).exec().into());
        }
    }
    Ok(())
}

/// Takes standard output for the responses, and redirects file descriptor 1 to standard error, so
/// that what a library prints cannot corrupt the protocol.
fn take_stdout() -> io::Result<File> {
    let responses = io::stdout().as_fd().try_clone_to_owned()?;
    rustix::stdio::dup2_stdout(io::stderr())?;
    Ok(responses.into())
}
