//! Keeps `core::fmt` small, and labels its calls through pointers for `format_calls`.
//!
//! Formatting is never a kernel's hot path, and the assembler compiles it again for each kernel.

use crate::error::Error;
use crate::llvm::Callee;
use crate::lower::code::Code;
use crate::symbol;

/// The string attribute of a call of a formatting trait's method through a pointer.
pub(in crate::lower) const FORMAT_CALL: &str = "cukiln-format";

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    for function in code.module.definitions() {
        let name = function.name();
        let is_formatting = symbol::owner(&name).starts_with("core::fmt::")
            || name.contains(" as core::fmt::") && symbol::is_library(&name);
        let is_core = symbol::owner(&name).starts_with("core::");
        if is_formatting
            || is_core && ["::flt2dec::", "::bignum::"].iter().any(|it| name.contains(it))
        {
            function.add_attribute("optsize");
            function.add_attribute("minsize");
        }
        // Each of those methods returns a `fmt::Result`.
        if is_formatting || name.contains(" as core::fmt::") && name.contains("dyn ") {
            let indirect = function.calls().filter(|call| matches!(call.callee(), Callee::Pointer));
            indirect
                .filter(|call| call.ty().bits() == Some(1))
                .for_each(|call| call.label(FORMAT_CALL));
        }
    }
    Ok(())
}
