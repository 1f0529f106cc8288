//! `#[cuda_module]`, `launchers!`, and a `#[kernel]` that expands by itself.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Item, ItemFn, ItemMod, parse_quote};

use crate::kernel::{ATTRIBUTES, Kernel};
use crate::launcher::Home;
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

/// Adds a kernel's launcher to the `LoadedModule` that is in scope. Emits the function even after an
/// error.
pub(crate) fn expand_kernel(arguments: TokenStream, mut function: ItemFn) -> TokenStream {
    let mut errors = Vec::new();
    function.attrs.push(if arguments.is_empty() {
        parse_quote!(#[kernel])
    } else {
        parse_quote!(#[kernel(#arguments)])
    });
    Unroller(&mut errors).visit_item_fn_mut(&mut function);
    let kernel = Kernel::take_from(&mut function).unwrap_or_else(|error| {
        errors.push(error);
        None
    });
    let generated = kernel.map(|kernel| {
        let (method, constants) =
            (launcher::method(Home::Alone, &kernel), launcher::constants(Home::Alone, &kernel));
        let (no_lints, module) = (launcher::no_lints(), module_alias());
        quote! {
            #no_lints
            impl #module {
                #method
            }
            #constants
        }
    });
    let errors = errors.into_iter().map(syn::Error::into_compile_error);
    quote!(#function #generated #(#errors)*)
}

/// `LoadedModule`, by a name that says what to do where rustc cannot find it.
fn module_alias() -> syn::Ident {
    format_ident!("__a_kernel_needs_cuda_module_or_launchers_in_its_module")
}

/// Leaves a kernel whose attributes are under `cfg_attr` for rustc to resolve those, and for
/// `#[kernel]` to expand afterwards. Returns whether it is one.
fn defer(function: &mut ItemFn) -> bool {
    let is_conditional = |attribute: &syn::Attribute| {
        ATTRIBUTES.iter().any(|name| !attributes::conditional(&attribute.meta, name).is_empty())
    };
    if !function.attrs.iter().any(is_conditional) {
        return false;
    }
    // It must come before the attributes that it removes.
    let marks: Vec<_> = function
        .attrs
        .iter_mut()
        .flat_map(|it| attributes::take_conditional(it, "kernel"))
        .collect();
    function.attrs.retain(|attribute| !attributes::is_named(attribute, "kernel"));
    for (condition, mut mark) in marks {
        *attributes::path_mut(&mut mark) = parse_quote!(::cukiln::kernel);
        function.attrs.insert(0, parse_quote!(#[cfg_attr(#condition, #mark)]));
    }
    true
}

fn expands_itself(module: &ItemMod) -> bool {
    module.attrs.iter().any(|attribute| attributes::is_named(attribute, "cuda_module"))
}

fn add_launchers(module: &mut ItemMod, is_outermost: bool, errors: &mut Vec<syn::Error>) {
    let Some((_, items)) = &mut module.content else { return };
    let (mut kernels, mut has_deferred) = (Vec::new(), false);
    for item in items.iter_mut() {
        match item {
            Item::Mod(inner) if !expands_itself(inner) => add_launchers(inner, false, errors),
            Item::Fn(function) => {
                if defer(function) {
                    has_deferred = true;
                } else {
                    kernels.extend(
                        Kernel::take_from(function)
                            .map_err(|error| errors.push(error))
                            .ok()
                            .flatten(),
                    );
                }
            }
            _ => {}
        }
    }
    if is_outermost || has_deferred || !kernels.is_empty() {
        items.push(Item::Verbatim(loaded_module(&kernels)));
    }
}

pub(crate) fn loaded_module(kernels: &[Kernel]) -> TokenStream {
    let count = kernels.len();
    let (anchor, no_lints) = (anchor(), launcher::no_lints());
    let module_constants = launcher::module_constants();
    let constants = kernels
        .iter()
        .enumerate()
        .map(|(index, kernel)| launcher::constants(Home::Counted(index), kernel));
    let alias = module_alias();
    let methods = kernels
        .iter()
        .enumerate()
        .map(|(index, kernel)| launcher::method(Home::Counted(index), kernel));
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

        #[allow(dead_code, non_camel_case_types)]
        type #alias = LoadedModule;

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
        let mut marks = Vec::new();
        for attribute in attributes.iter_mut() {
            marks.extend(attributes::take_conditional(attribute, "unroll"));
        }
        self.0.extend(attributes::take(attributes, "unroll").err());
        for (condition, mark) in marks {
            let span = mark.path().span();
            let count = match mark {
                syn::Meta::Path(_) => Ok(parse_quote!(0)),
                other => other.require_list().and_then(|list| list.parse_args::<Expr>()),
            };
            match count {
                Ok(count) => {
                    // Only the call has the attribute's span: a warning of the loop then has that line,
                    // and lints still take the cast for a macro's.
                    let count = quote!(const { #count } as ::core::primitive::u32);
                    let call = quote_spanned!(span=> ::cukiln::hint::unroll(#count));
                    body.stmts.insert(0, parse_quote!(#[cfg(#condition)] #call;));
                }
                Err(error) => self.0.push(error),
            }
        }
    }
}
