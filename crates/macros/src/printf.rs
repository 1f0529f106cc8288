//! `gpu_printf!`.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Expr, Ident, LitStr, Token};

/// The most values that CUDA's `printf` takes.
const MAX_VALUES: usize = 32;

pub(crate) struct Input {
    format: LitStr,
    values: Punctuated<Expr, Token![,]>,
}

impl Parse for Input {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let format = input.parse()?;
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
        Ok(Self { format, values: Punctuated::parse_terminated(input)? })
    }
}

/// A placeholder, and the text before it.
struct Field {
    text: String,
    options: String,
    value: TokenStream,
}

fn literal_string(value: &Expr) -> Option<String> {
    match value {
        Expr::Group(group) => literal_string(&group.expr),
        Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) => Some(text.value()),
        _ => None,
    }
}

/// The placeholders, and the text after the last.
fn fields(Input { format, values }: &Input) -> syn::Result<(Vec<Field>, String)> {
    let error = |message: &str| syn::Error::new(format.span(), message);
    let (source, mut values) = (format.value(), values.iter());
    let (mut fields, mut text, mut rest) = (Vec::new(), String::new(), source.as_str());
    while let Some(at) = rest.find(['{', '}']) {
        let (brace, after) = rest[at..].split_at(1);
        text.push_str(&rest[..at]);
        if let Some(after) = after.strip_prefix(brace) {
            text.push_str(brace);
            rest = after;
            continue;
        }
        let inside;
        (inside, rest) = after
            .split_once('}')
            .filter(|_| brace == "{")
            .ok_or_else(|| error("unmatched brace"))?;
        let (name, options) = inside.split_once(':').unwrap_or((inside, ""));
        let is_precision =
            options.strip_prefix('.').is_some_and(|digits| digits.parse::<u8>().is_ok());
        if !(options.is_empty() || options == "x" || is_precision) {
            return Err(error("gpu_printf! knows `{}`, `{:x}` and `{:.N}`"));
        }
        let value = if name.is_empty() {
            let value =
                values.next().ok_or_else(|| error("there are more placeholders than values"))?;
            if let Some(literal) = literal_string(value).filter(|_| options.is_empty()) {
                text.push_str(&literal);
                continue;
            }
            quote!(#value)
        } else {
            let mut name: Ident = syn::parse_str(name)
                .map_err(|_| error("a placeholder holds a variable's name or nothing"))?;
            name.set_span(format.span());
            quote!(#name)
        };
        fields.push(Field { text: std::mem::take(&mut text), options: options.to_owned(), value });
    }
    if let Some(unused) = values.next() {
        return Err(syn::Error::new_spanned(unused, "this value has no placeholder"));
    }
    if fields.len() > MAX_VALUES {
        return Err(error("gpu_printf! prints at most 32 values"));
    }
    Ok((fields, text + rest))
}

pub(crate) fn expand(input: Input) -> syn::Result<TokenStream> {
    let (fields, tail) = fields(&input)?;
    let for_rust = |text: &str| text.replace('{', "{{").replace('}', "}}");
    let for_c = |text: &str| text.replace('%', "%%");
    let placeholders =
        fields.iter().map(|field| format!("{}{{:{}}}", for_rust(&field.text), field.options));
    let rust_format = placeholders.collect::<String>() + &for_rust(&tail);
    let texts: Vec<_> = fields.iter().map(|field| for_c(&field.text)).collect();
    let (options, tail) = (fields.iter().map(|field| &field.options), for_c(&tail));
    // The longest C conversion is `%.255f`, of six bytes, and the string ends in a NUL.
    let len = texts.iter().map(|text| text.len() + 6).sum::<usize>() + tail.len() + 1;
    let types: Vec<_> = (0..fields.len()).map(|index| format_ident!("T{index}")).collect();
    let names: Vec<_> = (0..fields.len())
        .map(|index| format_ident!("value_{index}", span = Span::mixed_site()))
        .collect();
    let values = fields.iter().map(|field| &field.value);
    let shown = fields.iter().zip(&names).map(|(field, name)| {
        if field.options == "x" { quote!(#name.slot(&mut [0; 8])) } else { quote!(#name) }
    });
    let (count, indices) = (fields.len(), 0..fields.len());
    Ok(quote!({
        #[inline(always)]
        #[allow(unused, clippy::all, clippy::pedantic, clippy::restriction)]
        fn __cukiln_print<#(#types: ::cukiln::__private::Printable),*>(#(#names: #types),*) {
            if ::cukiln::arch::is_gpu() {
                let format = const { &::cukiln::__private::c_format::<#len>(&[#((#texts, #options, #types::CONVERSION)),*], #tail) };
                let mut texts = [[0u8; 8]; #count];
                let slots = [#(#names.slot(&mut texts[#indices]),)* 0];
                unsafe { ::cukiln::__private::vprintf(format.as_ptr(), slots.as_ptr()) }
            } else {
                ::std::print!(#rust_format, #(#shown),*);
            }
        }
        __cukiln_print(#(#values),*)
    }))
}
