//! Reading and removing the helper attributes.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Attribute, Lit, Meta, Token, parse_quote};

/// Whether an attribute is `#[name]` or `#[cukiln::name]`.
pub(crate) fn is_named(attribute: &Attribute, name: &str) -> bool {
    has_name(&attribute.meta, name)
}

fn has_name(meta: &Meta, name: &str) -> bool {
    meta.path().segments.last().is_some_and(|segment| segment.ident == name)
}

pub(crate) fn path_mut(meta: &mut Meta) -> &mut syn::Path {
    match meta {
        Meta::Path(path)
        | Meta::List(syn::MetaList { path, .. })
        | Meta::NameValue(syn::MetaNameValue { path, .. }) => path,
    }
}

/// The condition of a `cfg_attr`, and the attributes under it.
fn split_cfg_attr(meta: &Meta) -> Option<(TokenStream, Vec<Meta>)> {
    let list = meta.require_list().ok().filter(|list| list.path.is_ident("cfg_attr"))?;
    let parser = |input: ParseStream<'_>| {
        let condition = match input.parse::<Option<syn::LitBool>>()? {
            Some(literal) => literal.into_token_stream(),
            None => input.parse::<Meta>()?.into_token_stream(),
        };
        input.parse::<Token![,]>()?;
        Ok((
            condition,
            Punctuated::<Meta, Token![,]>::parse_terminated(input)?.into_iter().collect(),
        ))
    };
    list.parse_args_with(parser).ok()
}

/// Each attribute called `name` under a `cfg_attr`, with the condition on which it applies.
pub(crate) fn conditional(meta: &Meta, name: &str) -> Vec<(TokenStream, Meta)> {
    if split_cfg_attr(meta).is_none() { Vec::new() } else { remove_within(&mut meta.clone(), name) }
}

/// The same, for an attribute that may be called `name` itself. Those under a `cfg_attr` are removed.
pub(crate) fn take_conditional(attribute: &mut Attribute, name: &str) -> Vec<(TokenStream, Meta)> {
    remove_within(&mut attribute.meta, name)
}

fn remove_within(meta: &mut Meta, name: &str) -> Vec<(TokenStream, Meta)> {
    if has_name(meta, name) {
        return vec![(quote!(true), meta.clone())];
    }
    let Some((outer, mut inner)) = split_cfg_attr(meta) else { return Vec::new() };
    let found: Vec<_> = inner.iter_mut().flat_map(|meta| remove_within(meta, name)).collect();
    if !found.is_empty() {
        inner.retain(|meta| !has_name(meta, name));
        // rustc warns of a `cfg_attr` with nothing under it.
        *meta = if inner.is_empty() {
            parse_quote!(cfg_attr(false, inline))
        } else {
            parse_quote!(cfg_attr(#outer, #(#inner),*))
        };
    }
    found.into_iter().map(|(condition, meta)| (quote!(all(#outer, #condition)), meta)).collect()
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
    let (condition, inner) = split_cfg_attr(meta)?;
    let inner: Vec<_> = inner.iter().filter_map(only_cfgs).collect();
    (!inner.is_empty()).then(|| syn::parse_quote!(cfg_attr(#condition, #(#inner),*)))
}

/// Parses a version such as `8.0` or `"8.0"` into its digits, 80.
pub(crate) fn version(input: ParseStream<'_>) -> syn::Result<u32> {
    let (text, span) = number_or_string(input)?;
    digits_of(&text).ok_or_else(|| syn::Error::new(span, "write a version like 7.5 or 12.0"))
}

/// Parses a `needs_cc` such as `8.0` or `9.0a` into the word that `Claim::from_word` reads.
pub(crate) fn claim(input: ParseStream<'_>) -> syn::Result<u32> {
    let (text, span) = number_or_string(input)?;
    let mut suffixes = ["", "f", "a"].into_iter().zip(0..);
    let word =
        suffixes.find_map(|(it, variant)| Some(digits_of(text.strip_suffix(it)?)? | variant << 16));
    word.ok_or_else(|| syn::Error::new(span, "write a version like 7.5, 12.0 or 9.0a"))
}

fn number_or_string(input: ParseStream<'_>) -> syn::Result<(String, Span)> {
    let literal: Lit = input.parse()?;
    let text = match &literal {
        Lit::Float(number) if !["f32", "f64"].contains(&number.suffix()) => number.to_string(),
        Lit::Float(number) => number.base10_digits().to_owned(),
        Lit::Str(text) => text.value(),
        _ => String::new(),
    };
    Ok((text, literal.span()))
}

fn digits_of(text: &str) -> Option<u32> {
    let digits = text.split_once('.').filter(|(_, minor)| minor.len() == 1);
    let number = digits.and_then(|(major, minor)| format!("{major}{minor}").parse().ok());
    number.filter(|number| (10..1000).contains(number))
}
