//! `#[export]`: registers a host function for Python, with its doc string and its type stub.

use std::ffi::CString;

use cukiln_symbols::python;
use proc_macro2::{Literal, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, FnArg, GenericParam, Ident, ItemFn, Lit, Pat, Token, Type};

use crate::kernel::{argument_of, bare, error};

const INTEGERS: [&str; 10] =
    ["i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize"];

/// `T = [f32, bf16]`.
struct Choices {
    name: Ident,
    types: Vec<Type>,
}

impl Parse for Choices {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let name: Ident = input.parse()?;
        input.parse::<Token![=]>()?;
        let list;
        syn::bracketed!(list in input);
        let types = Punctuated::<Type, Token![,]>::parse_terminated(&list)?;
        if types.is_empty() {
            return error(&name, "list at least one type");
        }
        Ok(Self { name, types: types.into_iter().collect() })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Tensor,
    TensorMut,
    Float,
    Int,
    Bool,
}

struct Parameter {
    name: String,
    kind: Kind,
    /// A scalar's type, or that of a tensor's elements.
    ty: Type,
}

fn python_name(name: &Ident) -> syn::Result<String> {
    let text = name.unraw().to_string();
    if python::is_keyword(&text) {
        return error(name, "this is a keyword in Python; choose another name");
    }
    if !text.is_ascii() {
        return error(
            name,
            "CPython shows no signature with a name that is not ASCII; choose another",
        );
    }
    Ok(text)
}

fn is_named(ty: &Type, names: &[impl AsRef<str>]) -> bool {
    matches!(bare(ty), Type::Path(it) if names.iter().any(|name| it.path.is_ident(name)))
}

impl Parameter {
    fn new(input: &FnArg) -> syn::Result<Self> {
        let FnArg::Typed(input) = input else { return error(input, "an export has no `self`") };
        let Pat::Ident(pattern) = &*input.pat else {
            return error(&input.pat, "Python needs a name for this parameter");
        };
        let ty = bare(&input.ty);
        let (kind, ty) = match ["Tensor", "TensorMut"].map(|name| argument_of(&[name], ty)) {
            [Some(element), _] => (Kind::Tensor, element),
            [_, Some(element)] => (Kind::TensorMut, element),
            _ if is_named(ty, &["f32", "f64"]) => (Kind::Float, ty),
            _ if is_named(ty, &INTEGERS) => (Kind::Int, ty),
            _ if is_named(ty, &["bool"]) => (Kind::Bool, ty),
            _ => {
                return error(
                    ty,
                    "an export takes `Tensor<T>`, `TensorMut<T>`, `bool`, `f32`, `f64` and integers of up to 64 bits",
                );
            }
        };
        Ok(Self { name: python_name(&pattern.ident)?, kind, ty: ty.clone() })
    }

    fn is_tensor(&self) -> bool {
        matches!(self.kind, Kind::Tensor | Kind::TensorMut)
    }

    fn argument(&self, call: &Ident, index: usize) -> TokenStream {
        let ty = &self.ty;
        match self.kind {
            Kind::Tensor => quote_spanned!(ty.span()=> #call.tensor::<#ty>(#index)?),
            Kind::TensorMut => {
                let take = quote_spanned!(ty.span()=> #call.tensor_mut::<#ty>(#index));
                quote!(unsafe { #take }?)
            }
            Kind::Float => quote!(#call.float(#index) as #ty),
            Kind::Int => quote!(#call.int::<#ty>(#index)?),
            Kind::Bool => quote!(#call.bool(#index)),
        }
    }

    fn stub(&self) -> String {
        let ty = if self.is_tensor() {
            "_Array".to_owned()
        } else {
            format!("{:?}", self.kind).to_lowercase()
        };
        format!("{}: {ty}", self.name)
    }
}

fn parameters(function: &ItemFn) -> syn::Result<Vec<Parameter>> {
    let signature = &function.sig;
    if matches!(signature.safety, syn::Safety::Unsafe(_)) || signature.asyncness.is_some() {
        return error(signature, "an export can be neither `unsafe` nor `async`");
    }
    let mut inputs = signature.inputs.iter();
    if !matches!(inputs.next(), Some(FnArg::Typed(it)) if matches!(bare(&it.ty), Type::Reference(_)))
    {
        return error(signature, "an export's first parameter is `device: &Device`");
    }
    let parameters: Vec<_> = inputs.map(Parameter::new).collect::<syn::Result<_>>()?;
    if !parameters.iter().any(Parameter::is_tensor) {
        return error(signature, "an export needs a tensor, from which it learns its device");
    }
    Ok(parameters)
}

/// The doc comment, less the space after each `///`.
fn doc(function: &ItemFn) -> syn::Result<String> {
    let values = function.attrs.iter().filter(|it| it.path().is_ident("doc"));
    let lines =
        values.filter_map(|it| it.meta.require_name_value().ok()).map(|it| match &it.value {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) if !text.value().contains('\0') => {
                let line = text.value();
                Ok(line.strip_prefix(' ').unwrap_or(&line).trim_end().to_owned())
            }
            other => error(other, "an export's doc must be plain text, with no NUL"),
        });
    Ok(lines.collect::<syn::Result<Vec<_>>>()?.join("\n"))
}

fn stub(name: &str, parameters: &[Parameter], doc: &str) -> String {
    let list = Vec::from_iter(parameters.iter().map(Parameter::stub)).join(", ");
    let doc = doc.replace('\\', r"\\").replace('"', r#"\""#).replace('\n', "\n    ");
    format!("\ndef {name}({list}) -> None:\n    \"\"\"{doc}\"\"\"\n")
}

/// Calls the instance whose types are those of the arrays.
fn dispatch(
    function: &ItemFn,
    parameters: &[Parameter],
    choices: &[Choices],
    call: &Ident,
) -> syn::Result<TokenStream> {
    let (name, generics) = (&function.sig.ident, &function.sig.generics);
    let mut instance = Vec::new();
    for generic in &generics.params {
        match generic {
            GenericParam::Lifetime(_) => {}
            GenericParam::Type(it) if choices.iter().any(|listed| listed.name == it.ident) => {
                instance.push(&it.ident)
            }
            GenericParam::Type(it) => {
                return error(
                    it,
                    &format!("list its types, as in #[export({} = [f32, bf16])]", it.ident),
                );
            }
            GenericParam::Const(it) => return error(it, "an export has no const parameter"),
        }
    }
    let arguments = parameters.iter().enumerate().map(|(index, it)| it.argument(call, index));
    let mut body = quote_spanned! {function.sig.output.span()=>
        ::core::result::Result::map_err(#name::<#(#instance),*>(#call.device(), #(#arguments),*), ::core::convert::From::from)
    };
    for (number, Choices { name, types }) in choices.iter().enumerate().rev() {
        if !instance.contains(&name) || choices[..number].iter().any(|it| it.name == *name) {
            return error(
                name,
                "list each of the function's type parameters once, and nothing else",
            );
        }
        let decides = |it: &Parameter| it.is_tensor() && is_named(&it.ty, &[name.to_string()]);
        let Some(index) = parameters.iter().position(decides) else {
            return error(name, "no tensor has this type, so a call could not choose it");
        };
        let numbers = 0..types.len();
        body = quote! {
            match #call.choose(#index, &[#(<#types as ::cukiln_python::__private::Element>::DTYPE),*])? {
                #(#numbers => { type #name = #types; #body })*
                _ => ::core::unreachable!(),
            }
        };
    }
    Ok(body)
}

fn registration(arguments: TokenStream, function: &ItemFn) -> syn::Result<TokenStream> {
    let choices =
        Vec::from_iter(Punctuated::<Choices, Token![,]>::parse_terminated.parse2(arguments)?);
    let (name, parameters, doc) =
        (python_name(&function.sig.ident)?, parameters(function)?, doc(function)?);
    if name.starts_with('_') {
        return error(&function.sig.ident, "names that start with `_` are the Python module's own");
    }
    let (private, call) =
        (quote!(::cukiln_python::__private), Ident::new("__cukiln_call", Span::call_site()));
    let body = dispatch(function, &parameters, &choices, &call)?;
    let names = Vec::from_iter(parameters.iter().map(|it| it.name.as_str()));
    let kinds = parameters.iter().map(|it| quote::format_ident!("{}", format!("{:?}", it.kind)));
    let stub = stub(&name, &parameters, &doc);
    let [c_name, c_doc] = [name.clone(), format!("{name}({})\n--\n\n{doc}", names.join(", "))]
        .map(|text| Literal::c_string(&CString::new(text).expect("`doc` refuses a NUL")));
    let no_lints = crate::launcher::no_lints();
    Ok(quote! {
        #no_lints
        const _: () = {
            ::cukiln_python::__wheel_piece!("_native.pyi", #name, #stub);
            #private::inventory::submit! {
                #private::Export {
                    name: #c_name,
                    doc: #c_doc,
                    parameters: &[#(#private::Parameter { name: #names, kind: #private::Kind::#kinds }),*],
                    run: |#call| #body,
                }
            }
        };
    })
}

/// The function stays whatever is wrong, so that its uses give no further errors.
pub(crate) fn expand(arguments: TokenStream, function: &ItemFn) -> TokenStream {
    let mut output = function.to_token_stream();
    output.extend(registration(arguments, function).unwrap_or_else(syn::Error::into_compile_error));
    output
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_misuse_says_what_to_do() {
        let cases = [
            ("", "fn f(x: Tensor<f32>) {}", "first parameter is `device: &Device`"),
            ("", "fn f(d: &Device, n: u32) {}", "needs a tensor"),
            ("", "fn f(d: &Device, x: Tensor<f32>, s: String) {}", "an export takes"),
            ("", "fn f(d: &Device, _: Tensor<f32>) {}", "needs a name"),
            ("", "fn f(d: &Device, lambda: Tensor<f32>) {}", "keyword in Python"),
            ("", "fn r#in(d: &Device, x: Tensor<f32>) {}", "keyword in Python"),
            ("", "fn f(d: &Device, größe: Tensor<f32>) {}", "not ASCII"),
            ("", "fn _parameters(d: &Device, x: Tensor<f32>) {}", "module's own"),
            ("", "unsafe fn f(d: &Device, x: Tensor<f32>) {}", "neither `unsafe`"),
            ("", "#[doc = concat!()] fn f(d: &Device, x: Tensor<f32>) {}", "plain text"),
            ("", "fn f<T>(d: &Device, x: Tensor<T>) {}", "#[export(T = [f32, bf16])]"),
            ("", "fn f<const N: usize>(d: &Device, x: Tensor<f32>) {}", "no const parameter"),
            ("T = []", "fn f<T>(d: &Device, x: Tensor<T>) {}", "at least one type"),
            ("T = [f32], T = [f64]", "fn f<T>(d: &Device, x: Tensor<T>) {}", "once"),
            ("U = [f32]", "fn f(d: &Device, x: Tensor<f32>) {}", "nothing else"),
            ("T = [f32]", "fn f<T>(d: &Device, x: Tensor<f32>) {}", "no tensor has this type"),
        ];
        for (arguments, source, advice) in cases {
            let error = registration(arguments.parse().unwrap(), &syn::parse_str(source).unwrap());
            let message = error.unwrap_err().to_string();
            assert!(message.contains(advice), "{source}: {message}");
        }
    }
}
