//! Defines the variables through which the device runtime reaches the host.
//!
//! They are only declared until now, so that an image whose kernels turn out not to need one lacks it.

use cukiln_formats::stage::{PANIC_MAILBOX_SYMBOL, PRINT_MAILBOX_SYMBOL};

use crate::error::Error;
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    for name in [PANIC_MAILBOX_SYMBOL, PRINT_MAILBOX_SYMBOL] {
        if code.module.variable(name).is_some() {
            code.module.link_text(&format!(
                "@{name} = addrspace(1) externally_initialized global [16 x i8] zeroinitializer, align 16"
            ))?;
        }
    }
    Ok(())
}
