//! Inlines the workarounds' snippets, with no simplification that could undo them.

use crate::error::Error;
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    code.inline_snippets()
}
