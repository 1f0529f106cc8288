//! Leaves out the reports of panics, in a job that only judges the kernels.
//!
//! With line info a panic formats its message, which may run a `Debug` that needs the host. That must
//! not refuse a kernel which builds without line info. `leftover_markers` makes such a place a trap.

use crate::error::Error;
use crate::lower::code::Code;
use crate::symbol::REPORT_PANIC;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    if !code.job.reports_panics {
        code.module.calls_of(REPORT_PANIC).into_iter().for_each(|call| call.erase());
    }
    Ok(())
}
