//! Renames local symbols. A PTX name must be a C identifier, and these demangle to their Rust paths
//! in NVIDIA's tools.

use crate::error::Error;
use crate::lower::code::{Code, ptx_name};

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    for global in code.module.globals().into_iter().filter(|global| !global.is_exported()) {
        global.rename(&ptx_name(global));
    }
    Ok(())
}
