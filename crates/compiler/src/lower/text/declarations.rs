//! Gives each declaration from `cyclic_statics` its definition's type, as the assembler demands.
//!
//! This is a rewrite of text because NVPTX picks both types itself: it declares an aggregate as
//! bytes, but defines one that holds addresses as words.

use std::collections::HashMap;

use crate::error::Error;
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let (ptx, names) = (&code.ptx, &code.declared_ahead);
    if names.is_empty() {
        return Ok(());
    }
    let heads = ptx.lines().filter_map(|line| head(line, ".visible"));
    let definitions: HashMap<_, _> =
        heads.filter(|(name, _)| names.iter().any(|it| it == name)).collect();
    let rewrite = |line: &str| {
        let definition = head(line, ".extern").and_then(|(name, _)| definitions.get(name));
        definition.map_or_else(|| format!("{line}\n"), |head| format!(".extern .global{head};\n"))
    };
    code.ptx = ptx.lines().map(rewrite).collect();
    Ok(())
}

/// The name of the variable that a line declares with `linkage`, and its alignment, type and name.
fn head<'a>(line: &'a str, linkage: &str) -> Option<(&'a str, &'a str)> {
    let rest = line.strip_prefix(linkage)?.strip_prefix(" .global")?;
    let head = rest.split(['=', ';']).next()?.trim_end();
    Some((head.rsplit(' ').next()?.split('[').next()?, head))
}
