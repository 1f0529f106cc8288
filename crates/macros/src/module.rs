//! `#[cuda_module]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Item, ItemMod, parse_quote};

use crate::kernel::Kernel;
use crate::{attributes, launcher};

/// Emits the module even after an error, so that its users do not each get an unresolved name too.
pub(crate) fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mut module = match syn::parse2::<ItemMod>(item.clone()) {
        Ok(module) if module.content.is_some() => module,
        _ => {
            let message = "#[cuda_module] goes on a module with a body: `mod kernels { .. }`";
            let error =
                syn::Error::new(proc_macro2::Span::call_site(), message).into_compile_error();
            return quote!(#error #item);
        }
    };
    let mut errors = Vec::new();
    if !arguments.is_empty() {
        errors.push(syn::Error::new_spanned(arguments, "#[cuda_module] takes no arguments"));
    }
    Unroller(&mut errors).visit_item_mod_mut(&mut module);
    add_launchers(&mut module, true, &mut errors);
    let errors = errors.into_iter().map(syn::Error::into_compile_error);
    quote!(#module #(#errors)*)
}

fn expands_itself(module: &ItemMod) -> bool {
    module.attrs.iter().any(|attribute| attributes::is_named(attribute, "cuda_module"))
}

fn add_launchers(module: &mut ItemMod, is_outermost: bool, errors: &mut Vec<syn::Error>) {
    let Some((_, items)) = &mut module.content else { return };
    let mut kernels = Vec::new();
    for item in items.iter_mut() {
        match item {
            Item::Mod(inner) if !expands_itself(inner) => add_launchers(inner, false, errors),
            Item::Fn(function) => match Kernel::take_from(function) {
                Ok(kernel) => kernels.extend(kernel),
                Err(error) => errors.push(error),
            },
            _ => {}
        }
    }
    if is_outermost || !kernels.is_empty() {
        items.push(Item::Verbatim(loaded_module(&kernels)));
    }
}

fn loaded_module(kernels: &[Kernel]) -> TokenStream {
    let count = kernels.len();
    let (anchor, no_lints) = (anchor(), launcher::no_lints());
    let module_constants = launcher::module_constants();
    let constants =
        kernels.iter().enumerate().map(|(index, kernel)| launcher::constants(index, kernel));
    let is_device_pass = std::env::var_os("CUKILN_DEVICE_PASS").is_some();
    let methods = kernels
        .iter()
        .enumerate()
        .map(|(index, kernel)| launcher::method(index, kernel, is_device_pass));
    quote! {
        /// This module's kernels on one device.
        #[allow(dead_code)]
        pub struct LoadedModule(::cukiln::__private::Launcher);

        /// Prepares this module's kernels for `device`. A kernel's image is loaded at its first launch.
        #[allow(dead_code)]
        pub fn load(device: &::cukiln::Device) -> ::core::result::Result<LoadedModule, ::cukiln::Error> {
            ::cukiln::__private::Launcher::new(device, ::core::module_path!(), #anchor, #count)
                .map(LoadedModule)
        }

        #no_lints
        impl LoadedModule {
            #(#methods)*
        }

        #[allow(unused_imports)]
        use ::cukiln::__private::Unresolved as _;

        #module_constants
        #(#constants)*
    }
}

/// The crate's id and anchor, which the build system names; `None` in a build for the CPU alone.
fn anchor() -> TokenStream {
    let anchor = match std::env::var("CUKILN_ANCHOR") {
        Ok(crate_id) => {
            let symbol = format_ident!("{}", cukiln_symbols::anchor_symbol(&crate_id));
            quote! {
                unsafe extern "C" {
                    static #symbol: ::core::primitive::u8;
                }
                ::core::option::Option::Some((#crate_id, &raw const #symbol))
            }
        }
        Err(_) => quote!(::core::option::Option::None),
    };
    // `option_env!` puts the variable in rustc's dependency file, so Cargo rebuilds when it changes.
    quote!({
        let _ = ::core::option_env!("CUKILN_ANCHOR");
        #anchor
    })
}

/// Turns `#[unroll]` on a loop into a call of `hint::unroll` inside it.
struct Unroller<'a>(&'a mut Vec<syn::Error>);

impl VisitMut for Unroller<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        let (attributes, body) = match expr {
            Expr::ForLoop(expr) => (&mut expr.attrs, &mut expr.body),
            Expr::While(expr) => (&mut expr.attrs, &mut expr.body),
            Expr::Loop(expr) => (&mut expr.attrs, &mut expr.body),
            _ => return,
        };
        let count = attributes::take(attributes, "unroll").and_then(|attribute| {
            attribute
                .map(|attribute| match attribute.meta {
                    syn::Meta::Path(_) => Ok(parse_quote!(0)),
                    _ => attribute.parse_args::<Expr>(),
                })
                .transpose()
        });
        match count {
            Ok(Some(count)) => body.stmts.insert(
                0,
                parse_quote! {
                    ::cukiln::hint::unroll(const { #count } as ::core::primitive::u32);
                },
            ),
            Ok(None) => {}
            Err(error) => self.0.push(error),
        }
    }
}
