//! Turns errors and lists into messages, and a result into an exit code.

use std::error::Error;
use std::process::ExitCode;

/// Prints an error and its causes to standard error, and gives the exit code for `main`.
pub fn exit_on_error(result: Result<(), impl Into<Box<dyn Error>>>) -> ExitCode {
    let Err(error) = result else { return ExitCode::SUCCESS };
    eprintln!("error: {}", describe(&*error.into()));
    ExitCode::FAILURE
}

/// An error's message, then each cause that it does not already quote.
pub fn describe(error: &dyn Error) -> String {
    let mut message = error.to_string();
    for cause in std::iter::successors(error.source(), |&cause| cause.source()) {
        let cause = cause.to_string();
        if !message.contains(&cause) {
            message = format!("{message}: {cause}");
        }
    }
    message
}

/// Items separated by commas, or `none`.
pub fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    if items.is_empty() { "none".to_owned() } else { items.join(", ") }
}
