//! Says whose fault it is when codegen itself fails, and what a report needs.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cukiln_formats::stage::Kernel;
use cukiln_plumbing::report::list;

use crate::error::Error;
use crate::llvm::{Llvm, panic_message};

/// How many kernels a report names, as a shard may hold thousands.
const MAX_NAMES: usize = 20;

/// What codegen is doing.
pub(crate) struct Task {
    doing: String,
    inputs: &'static str,
    llvm_version: u32,
}

impl Task {
    pub(crate) fn reading(llvm: &Llvm, bitcode: &std::path::Path) -> Self {
        let doing = format!("looking for the kernels of {}", bitcode.display());
        Self { doing, ..Self::extracting(llvm, []) }
    }

    pub(crate) fn extracting<'a>(
        llvm: &Llvm,
        kernels: impl IntoIterator<Item = &'a Kernel>,
    ) -> Self {
        Self {
            doing: format!("extracting {}", names(kernels)),
            inputs: "the bitcode of the crate and its dependencies (--crate-bitcode and --dep)",
            llvm_version: llvm.major_version(),
        }
    }

    pub(crate) fn lowering(llvm: &Llvm, kernels: &[Kernel], arch: impl std::fmt::Display) -> Self {
        Self {
            doing: format!("compiling {} for {arch}", names(kernels)),
            inputs: "the shard's bitcode and kernel list (--shard and --shard-kernels)",
            llvm_version: llvm.major_version(),
        }
    }

    fn describe(&self, cause: &str) -> String {
        let Self { doing, inputs, llvm_version } = self;
        let version = env!("CARGO_PKG_VERSION");
        format!(
            "codegen crashed while {doing}: {cause}\n  \
             note: this is a fault in cukiln {version} (with LLVM {llvm_version}), not in your code\n  \
             help: please report it, and attach this message, the output of `rustc -vV`, and either \
             the kernels' source or {inputs}"
        )
    }

    /// Runs `work`, and blames cukiln for a panic, a fatal signal or a failure inside LLVM.
    pub(crate) fn run<T>(&self, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        let describe = |cause: &str| self.describe(cause);
        let caught = || catch_unwind(AssertUnwindSafe(work));
        let cause = match cukiln_worker::explain_signals(describe, caught) {
            Ok(Err(error @ Error::Llvm { .. })) => error.to_string(),
            Ok(result) => return result,
            Err(payload) => panic_message(&*payload),
        };
        Err(Error::Crash(describe(cause.trim_end())))
    }
}

fn names<'a>(kernels: impl IntoIterator<Item = &'a Kernel>) -> String {
    let mut names = kernels.into_iter().map(|kernel| format!("`{}`", kernel.name));
    let first = list(names.by_ref().take(MAX_NAMES));
    match names.count() {
        0 => first,
        more => format!("{first} and {more} more kernels"),
    }
}
