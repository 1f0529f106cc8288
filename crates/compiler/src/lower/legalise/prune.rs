//! Removes all that the job's kernels do not reach, so that no later pass judges it.

use crate::error::Error;
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    code.internalise();
    code.module.run("globaldce", None)
}
