//! `#[cliffs(allow(..), deny(..))]`.

use cukiln_symbols::cliff_names;
use syn::Attribute;

const USAGE: &str = "write #[cliffs(allow(name, ..))], #[cliffs(deny(name, ..))], or both in one";

/// The lines that the attribute adds to its kernel's descriptor, such as `deny loop_spill`.
pub(crate) fn descriptor_lines(attribute: &Attribute) -> syn::Result<Vec<String>> {
    let usage = || syn::Error::new_spanned(attribute, USAGE);
    attribute.meta.require_list().map_err(|_| usage())?;
    let mut levels = Vec::new();
    attribute.parse_nested_meta(|list| {
        let level = ["allow", "deny"].into_iter().find(|level| list.path.is_ident(level));
        let level = level.filter(|_| list.input.peek(syn::token::Paren));
        let level = level.ok_or_else(|| list.error(USAGE))?;
        list.parse_nested_meta(|item| {
            let Some(name) = cliff_names::ALL.into_iter().find(|it| item.path.is_ident(it)) else {
                let known = cliff_names::ALL.join("`, `");
                return Err(item.error(format!("there is no such cliff; the names are `{known}`")));
            };
            if levels.iter().any(|(_, earlier)| *earlier == name) {
                return Err(item.error(format!("`{name}` is given twice")));
            }
            levels.push((level, name));
            Ok(())
        })
    })?;
    if levels.is_empty() {
        return Err(usage());
    }
    Ok(levels.into_iter().map(|(level, name)| format!("{level} {name}")).collect())
}
