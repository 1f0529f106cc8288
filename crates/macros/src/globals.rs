//! `#[constant]` and `#[device]` on a static.

use proc_macro2::TokenStream;
use quote::quote;
use syn::spanned::Spanned;
use syn::{ItemStatic, StaticMutability};

/// Gives the static an id that the host and codegen both see.
pub(crate) fn expand(mut item: ItemStatic) -> syn::Result<TokenStream> {
    if let StaticMutability::Mut(token) = item.mutability {
        let message = "remove `mut`: the host sets this through Device::set_global";
        return Err(syn::Error::new(token.span, message));
    }
    let (ty, first_value) = (&item.ty, &item.expr);
    *item.expr = syn::parse_quote_spanned! {ty.span()=> {
        struct __CukilnSite;
        <#ty>::__identified_by::<__CukilnSite>(#first_value)
    }};
    Ok(quote!(#item))
}
