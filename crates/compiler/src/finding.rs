//! What stops a kernel from running on a GPU.

use std::fmt;

use serde::Serialize;

/// One reason why one kernel cannot be built.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// The kernel's Rust name.
    pub kernel: String,
    /// What it does, as the end of a sentence that starts with the kernel.
    pub problem: String,
    /// The functions from the kernel to the problem.
    pub call_path: Vec<String>,
    /// What to do about it.
    pub help: String,
}

impl Finding {
    /// A finding about the kernel as a whole, which has no call path.
    pub(crate) fn new(kernel: &str, problem: impl Into<String>, help: &str) -> Self {
        let (kernel, help) = (kernel.to_owned(), help.to_owned());
        Self { kernel, problem: problem.into(), call_path: Vec::new(), help }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "kernel `{}` {}", self.kernel, self.problem)?;
        for (depth, function) in self.call_path.iter().enumerate() {
            write!(f, "\n  {} {function}", if depth == 0 { "path:" } else { "   ->" })?;
        }
        write!(f, "\n  help: {}", self.help)
    }
}

/// Every finding of a build, of which there is at least one.
#[derive(Debug)]
pub struct Findings(pub Vec<Finding>);

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.len() {
            1 => write!(f, "1 problem in device code")?,
            count => write!(f, "{count} problems in device code")?,
        }
        self.0.iter().try_for_each(|finding| write!(f, "\n\n{finding}"))
    }
}
