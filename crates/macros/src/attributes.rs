//! Reading and removing the helper attributes.

use syn::parse::ParseStream;
use syn::{Attribute, Lit};

/// Whether an attribute is `#[name]` or `#[cukiln::name]`.
pub(crate) fn is_named(attribute: &Attribute, name: &str) -> bool {
    attribute.path().segments.last().is_some_and(|segment| segment.ident == name)
}

/// Removes every attribute called `name` and returns it. More than one is an error.
pub(crate) fn take(attributes: &mut Vec<Attribute>, name: &str) -> syn::Result<Option<Attribute>> {
    let taken: Vec<_> = attributes.extract_if(.., |attribute| is_named(attribute, name)).collect();
    match taken.get(1) {
        Some(second) => Err(syn::Error::new_spanned(second, format!("#[{name}] is given twice"))),
        None => Ok(taken.into_iter().next()),
    }
}

/// The `cfg` attributes, those under `cfg_attr` included, for copying to generated items.
pub(crate) fn cfgs(attributes: &[Attribute]) -> Vec<Attribute> {
    attributes
        .iter()
        .filter_map(|attribute| {
            let meta = only_cfgs(&attribute.meta)?;
            Some(Attribute { meta, ..attribute.clone() })
        })
        .collect()
}

fn only_cfgs(meta: &syn::Meta) -> Option<syn::Meta> {
    if meta.path().is_ident("cfg") {
        return Some(meta.clone());
    }
    let list = meta.require_list().ok().filter(|list| list.path.is_ident("cfg_attr"))?;
    let parser = syn::punctuated::Punctuated::<syn::Meta, syn::Token![,]>::parse_terminated;
    let parts = list.parse_args_with(parser).ok()?;
    let condition = parts.first()?;
    let inner: Vec<_> = parts.iter().skip(1).filter_map(only_cfgs).collect();
    (!inner.is_empty()).then(|| syn::parse_quote!(cfg_attr(#condition, #(#inner),*)))
}

/// Parses a version such as `8.0` or `"8.0"` into its digits, 80.
pub(crate) fn version(input: ParseStream<'_>) -> syn::Result<u32> {
    let literal: Lit = input.parse()?;
    let text = match &literal {
        Lit::Float(number) => number.base10_digits().to_owned(),
        Lit::Str(text) => text.value(),
        _ => String::new(),
    };
    let digits = text.split_once('.').filter(|(_, minor)| minor.len() == 1);
    let number = digits.and_then(|(major, minor)| format!("{major}{minor}").parse().ok());
    number
        .filter(|number| (10..1000).contains(number))
        .ok_or_else(|| syn::Error::new(literal.span(), "write a version like 7.5 or 12.0"))
}
