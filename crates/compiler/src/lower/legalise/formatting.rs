//! Keeps `core::fmt` small. It is never a kernel's hot path, and the assembler compiles it again for
//! each kernel.

use crate::error::Error;
use crate::lower::code::Code;
use crate::symbol;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    for function in code.module.definitions() {
        let name = function.name();
        let parts = ["core::fmt::", "::flt2dec::", "::bignum::"];
        let head = name.split("::<").next().unwrap_or(&name);
        if symbol::is_library(&name) && parts.iter().any(|part| head.contains(part)) {
            function.add_attribute("optsize");
            function.add_attribute("minsize");
        }
    }
    Ok(())
}
