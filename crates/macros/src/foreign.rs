//! `#[device]` on an extern block.
//!
//! The host program could not link these symbols, so each declaration becomes a Rust function around
//! `extern_call`, which codegen replaces with the real call.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{FnArg, ForeignItem, ForeignItemFn, Ident, ItemForeignMod, ReturnType};

use crate::attributes;

pub(crate) fn expand(block: ItemForeignMod) -> syn::Result<TokenStream> {
    let cfgs = attributes::cfgs(&block.attrs);
    let functions = block.items.into_iter().map(|item| match item {
        ForeignItem::Fn(function) if function.sig.variadic.is_none() => {
            wrapper(function).map(|wrapper| quote!(#(#cfgs)* #wrapper))
        }
        other => {
            let message =
                "a #[device] block declares only functions with a fixed list of arguments";
            Err(syn::Error::new_spanned(other, message))
        }
    });
    functions.collect()
}

fn wrapper(mut function: ForeignItemFn) -> syn::Result<TokenStream> {
    let link_name = attributes::take(&mut function.attrs, "link_name")?;
    let ForeignItemFn { attrs, vis, sig, .. } = &function;
    let name = &sig.ident;
    let symbol = match &link_name {
        Some(attribute) => attribute
            .meta
            .require_name_value()
            .map(|syn::MetaNameValue { value, .. }| quote!(#value))?,
        None => quote::ToTokens::into_token_stream(name.unraw().to_string()),
    };
    let types = sig.inputs.iter().map(|input| match input {
        FnArg::Typed(input) => Ok(&input.ty),
        receiver => Err(syn::Error::new_spanned(receiver, "an extern function has no `self`")),
    });
    let types = types.collect::<syn::Result<Vec<_>>>()?;
    let names: Vec<_> = (0..types.len()).map(|index| format_ident!("argument_{index}")).collect();
    let result = match &sig.output {
        ReturnType::Type(_, ty) => quote!(#ty),
        ReturnType::Default => quote!(()),
    };
    let unsafety = (!matches!(sig.safety, syn::Safety::Safe(_))).then(|| quote!(unsafe));
    let (operand, slots) =
        (quote!(::cukiln::__private::Operand), Ident::new("slots", Span::mixed_site()));
    Ok(quote! {
        #(#attrs)*
        #[inline(always)]
        #[allow(non_snake_case, clippy::all, clippy::pedantic, clippy::restriction)]
        #vis #unsafety fn #name(#(#names: #types),*) -> #result {
            let mut #slots = [0, #(<#types as #operand>::to_slot(#names)),*];
            unsafe {
                ::cukiln::__private::extern_call(
                    #symbol,
                    const { &[<#result as #operand>::REGISTER, #(<#types as #operand>::REGISTER),*] },
                    #slots.as_mut_ptr(),
                );
            }
            <#result as #operand>::from_slot(#slots[0])
        }
    })
}
