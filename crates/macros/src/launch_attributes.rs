//! `#[cluster_launch]`, `#[cooperative_launch]` and `#[dependent_launch]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, Error, Expr, Token};

pub(crate) struct LaunchAttributes {
    /// The blocks along x, y and z, or nothing.
    cluster: Vec<Expr>,
    is_cooperative: bool,
    is_dependent: bool,
}

impl LaunchAttributes {
    pub(crate) fn new(
        [cluster, cooperative, dependent]: [Option<Attribute>; 3],
        is_unsafe: bool,
    ) -> syn::Result<Self> {
        for mark in cooperative.iter().chain(&dependent) {
            if mark.meta.require_path_only().is_err() {
                return Err(Error::new_spanned(mark, "this attribute takes no arguments"));
            }
        }
        if let Some(mark) = dependent.as_ref().filter(|_| !is_unsafe) {
            let message = "this kernel may start while the one before it still uses its buffers; make \
                           it an `unsafe fn`, and call grid::wait_for_prerequisites before it uses any";
            return Err(Error::new_spanned(mark, message));
        }
        Ok(Self {
            cluster: cluster.as_ref().map_or(Ok(Vec::new()), cluster_dim)?,
            is_cooperative: cooperative.is_some(),
            is_dependent: dependent.is_some(),
        })
    }

    /// An expression for the descriptor's `flags`, which checks the cluster when it is evaluated.
    pub(crate) fn flags(&self, is_generic: bool) -> TokenStream {
        let [generic, cooperative, dependent] =
            [is_generic, self.is_cooperative, self.is_dependent].map(u32::from);
        let bits = generic | cooperative << 1 | dependent << 2;
        let [x, y, z] = &self.cluster[..] else { return quote!(#bits) };
        quote_spanned!(x.span()=> #bits | ::cukiln::__private::cluster_flags([
            (#x) as ::core::primitive::u64,
            (#y) as ::core::primitive::u64,
            (#z) as ::core::primitive::u64,
        ]))
    }
}

fn cluster_dim(attribute: &Attribute) -> syn::Result<Vec<Expr>> {
    match attribute.parse_args_with(Punctuated::<Expr, Token![,]>::parse_terminated) {
        Ok(numbers) if numbers.len() == 3 => Ok(numbers.into_iter().collect()),
        _ => Err(Error::new_spanned(attribute, "write #[cluster_launch(x, y, z)]")),
    }
}
