//! Lists the variables that the loader may look up in the image.

use crate::error::Error;
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let variables = code.module.variables().into_iter();
    let exported =
        variables.filter(|variable| !variable.is_declaration() && variable.is_exported());
    code.loading.variables = exported.map(|variable| variable.name()).collect();
    Ok(())
}
