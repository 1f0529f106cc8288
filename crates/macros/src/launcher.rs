//! Generates a kernel's launcher, entry, descriptor and signature.

use cukiln_symbols::entry_name::entry_suffix;
use proc_macro2::{Literal, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{GenericParam, Generics, Ident, Lifetime, Type, WherePredicate, parse_quote};

use crate::kernel::{Kernel, Kind, Parameter};
use crate::view;

/// Replaces a kernel's own lifetimes with `'static`. They change no layout and no generated code.
struct EraseLifetimes<'a>(&'a Generics);

impl VisitMut for EraseLifetimes<'_> {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if self.0.lifetimes().any(|declared| declared.lifetime == *lifetime) {
            *lifetime = Lifetime::new("'static", lifetime.span());
        }
    }
}

fn erased_type(kernel: &Kernel, parameter: &Parameter) -> Type {
    let mut ty = parameter.ty.clone();
    EraseLifetimes(&kernel.generics).visit_type_mut(&mut ty);
    ty
}

/// The type of a value's carrier, or of a slice's elements.
fn carried_type(kernel: &Kernel, parameter: &Parameter) -> Type {
    match parameter.kind {
        Kind::DynamicShared => parse_quote!(::core::primitive::u64),
        _ => erased_type(kernel, parameter),
    }
}

/// The kernel's generics with a `'static` bound on each type. `TypeId` requires it, and it stops a
/// closure from borrowing the host's variables.
fn launcher_generics(kernel: &Kernel) -> Generics {
    let mut generics = kernel.generics.clone();
    for parameter in &kernel.generics.params {
        if let GenericParam::Type(parameter) = parameter {
            let name = &parameter.ident;
            generics.make_where_clause().predicates.push(parse_quote!(#name: 'static));
        }
    }
    generics
}

/// The generics of the items inside a launcher: types and consts only.
fn instance_generics(kernel: &Kernel) -> Generics {
    let mut generics = launcher_generics(kernel);
    generics.params = generics
        .params
        .into_iter()
        .filter(|param| !matches!(param, GenericParam::Lifetime(_)))
        .collect();
    if let Some(clause) = &mut generics.where_clause {
        let predicates = std::mem::take(&mut clause.predicates).into_iter();
        clause.predicates = predicates
            .filter(|predicate| !matches!(predicate, WherePredicate::Lifetime(_)))
            .collect();
    }
    EraseLifetimes(&kernel.generics).visit_generics_mut(&mut generics);
    generics
}

/// An argument's `ArgumentKind` and `ValueType`, which the compiler resolves.
fn kind_and_type(kernel: &Kernel, parameter: &Parameter) -> TokenStream {
    let ty = carried_type(kernel, parameter);
    let probe = quote!(::cukiln::__private::Probe::<#ty>);
    let kind = match parameter.kind {
        Kind::Value | Kind::View | Kind::Shared | Kind::DynamicShared => {
            quote!(::cukiln::ArgumentKind::Value)
        }
        Kind::GridConstant | Kind::TensorMap => quote!(::cukiln::ArgumentKind::GridConstant),
        Kind::Slice => quote!(#probe::SLICE),
        Kind::Disjoint => quote!(::cukiln::ArgumentKind::DisjointSlice),
    };
    quote!(#kind, #probe::TYPE)
}

/// The parts of a kernel's descriptor.
struct Descriptor {
    /// The functions that it points to.
    functions: TokenStream,
    /// The `RawKernel`.
    value: TokenStream,
}

impl Descriptor {
    fn of(home: Home, kernel: &Kernel) -> Self {
        let Kernel { name, needs_cc, parameters, .. } = kernel;
        let generics = instance_generics(kernel);
        let (declare, apply, where_clause) = generics.split_for_impl();
        let turbofish = apply.as_turbofish();
        let [reader, scope] = ["__cukiln_parameters", "__cukiln_launch"]
            .map(|name| Ident::new(name, Span::mixed_site()));
        // With `&mut` spelled out, no method of the user's traits comes before the reader's own.
        let receiver = quote!((&mut #reader));
        let reads = parameters.iter().enumerate().map(|(index, parameter)| {
            let ty = erased_type(kernel, parameter);
            let number = parameters[..index].iter().filter(|earlier| earlier.is_shared()).count();
            let method = match parameter.kind {
                Kind::Value => quote_spanned!(ty.span()=> value::<#ty>),
                Kind::GridConstant => quote_spanned!(ty.span()=> in_place::<#ty>),
                Kind::TensorMap => quote_spanned!(ty.span()=> view_in_place::<#ty>),
                Kind::Slice => quote_spanned!(ty.span()=> slice::<#ty>),
                Kind::Disjoint => quote_spanned!(ty.span()=> disjoint::<#ty, _>),
                Kind::View => {
                    let ty = view::in_entry(&ty);
                    quote_spanned!(ty.span()=> view::<#ty>)
                }
                Kind::Shared => quote_spanned!(ty.span()=> shared::<#ty, #number>),
                Kind::DynamicShared => quote_spanned!(ty.span()=> dynamic_shared::<#ty, #number>),
            };
            let read = quote_spanned!(ty.span()=> #receiver.#method());
            quote!(unsafe { #read })
        });
        let types = kernel.arguments().map(|parameter| {
            match (parameter.kind, carried_type(kernel, parameter)) {
                (Kind::View | Kind::TensorMap, ty) => {
                    quote_spanned!(ty.span()=> <#ty as ::cukiln::View<'static>>::Contents)
                }
                (_, ty) => quote!(#ty),
            }
        });
        // The entry is not `unsafe` itself, so that rustc confirms that a safe kernel is safe to call.
        let (function, unsafety) = (home.path_of(name), kernel.is_unsafe.then(|| quote!(unsafe)));
        let heap = kernel.has_heap.then(|| quote!(::cukiln::__private::runtime::heap::allow();));
        let functions = quote! {
            extern "C-unwind" fn __cukiln_entry #declare(#reader: *const *const ::core::primitive::u8) #where_clause {
                #heap
                let #scope = ();
                let mut #reader = ::cukiln::__private::ParameterReader(#reader, &#scope);
                #unsafety { #function #turbofish(#(#reads),*) }
            }

            fn __cukiln_types #declare(#(_: *const #types),*) #where_clause {}
        };

        let names = kernel.arguments().map(|parameter| format!("\n{}", parameter.name.unraw()));
        let levels = kernel.cliff_levels.iter().map(|line| format!("\n{line}"));
        let text = format!("::{}{}", name.unraw(), names.chain(levels).collect::<String>());
        let text = Literal::byte_string(text.as_bytes());
        let max_threads = launch_bound(kernel, 0, 1024, "a block has 1 to 1024 threads");
        let min_blocks = launch_bound(kernel, 1, 32, "a multiprocessor holds 1 to 32 blocks");
        let flags = kernel.launch.flags(kernel.is_generic());
        let arguments = kernel.arguments().map(|parameter| kind_and_type(kernel, parameter));
        let value = quote! {
            ::cukiln::__private::RawKernel::new(
                __cukiln_entry #turbofish,
                __cukiln_entry #turbofish,
                __cukiln_types #turbofish as *const (),
                [#needs_cc, #max_threads, #min_blocks, #flags],
                [#((#arguments)),*],
                __CUKILN_MODULE,
                #text,
            )
        };
        Self { functions, value }
    }
}

/// One number of `#[launch_bounds]`, checked when it is evaluated; 0 if it is not given.
fn launch_bound(kernel: &Kernel, index: usize, most: u64, message: &str) -> TokenStream {
    kernel.launch_bounds.get(index).map_or(quote!(0), |bound| {
        quote_spanned!(bound.span()=> {
            let bound = (#bound) as ::core::primitive::u64;
            ::core::assert!(bound > 0 && bound <= #most, #message);
            bound as ::core::primitive::u32
        })
    })
}

/// Silences lints in generated code, where they would repeat those on the kernel's own definition.
pub(crate) fn no_lints() -> TokenStream {
    quote!(#[allow(unused, non_snake_case, clippy::all, clippy::pedantic, clippy::restriction)])
}

fn static_name(kernel: &Kernel) -> Ident {
    format_ident!("__CUKILN_KERNEL_{}", kernel.name.unraw())
}

/// Where a kernel's generated items stand.
#[derive(Clone, Copy)]
pub(crate) enum Home {
    /// In a `#[cuda_module]` that saw it, as that module's kernel of this number.
    Counted(usize),
    /// Wherever a `#[kernel]` expanded by itself.
    Alone,
}

impl Home {
    /// Which of the launcher's lists holds the kernel's instances.
    fn index(self, kernel: &Kernel) -> usize {
        match self {
            Self::Counted(index) => index,
            Self::Alone => kernel.name.to_string().bytes().map(usize::from).sum(),
        }
    }

    /// The kernel's function, as its entry names it. One that stands alone may be inside a block, where
    /// `self::` would name another.
    fn path_of(self, name: &Ident) -> TokenStream {
        // With this hygiene, a launcher's parameter of the same name does not hide it.
        let mut item = name.clone();
        item.set_span(Span::mixed_site());
        if matches!(self, Self::Alone) { quote!(#item) } else { quote!(self::#name) }
    }

    /// The items that each generated block needs. One that stands alone could otherwise get another
    /// module's through a glob import.
    fn scope(self) -> TokenStream {
        if matches!(self, Self::Alone) { module_constants() } else { TokenStream::new() }
    }
}

/// What the kernels of a module share: its path, plain and mangled.
pub(crate) fn module_constants() -> TokenStream {
    let (path, private) = (quote!(::core::module_path!()), quote!(::cukiln::__private));
    quote! {
        #[allow(unused_imports)]
        use #private::Unresolved as _;

        const __CUKILN_MODULE: [::core::primitive::u8; #path.len()] = #private::text_bytes(#path);
        const __CUKILN_ENTRY_PREFIX: [::core::primitive::u8; #private::entry_prefix_len(#path)] =
            #private::entry_prefix(#path);
    }
}

/// The descriptor and the signature of a kernel that has no type or const parameter.
pub(crate) fn constants(home: Home, kernel: &Kernel) -> TokenStream {
    if kernel.is_generic() {
        return TokenStream::new();
    }
    let Kernel { visibility, cfgs, name, .. } = kernel;
    let Descriptor { functions, value } = Descriptor::of(home, kernel);
    let signature = format_ident!("{}_CUDA_SIGNATURE", name.unraw(), span = name.span());
    let doc = format!("The entry name, arguments and carriers of the kernel `{}`.", name.unraw());
    let (holder, no_lints, scope) = (static_name(kernel), no_lints(), home.scope());
    let suffix = Literal::byte_string(entry_suffix(&name.unraw().to_string()).as_bytes());
    let arguments = kernel.arguments().map(|parameter| {
        let (name, fields) = (parameter.name.unraw().to_string(), kind_and_type(kernel, parameter));
        quote!(::cukiln::Argument::new(#name, #fields))
    });
    quote! {
        // Kept even if nothing launches it, so that it is checked and can be launched by name.
        #(#cfgs)*
        #[used]
        #no_lints
        #[allow(non_upper_case_globals)]
        static #holder: &::cukiln::__private::KernelHeader = {
            #scope
            #functions
            &#value.header
        };

        #(#cfgs)*
        #[doc = #doc]
        #[allow(dead_code, non_upper_case_globals)]
        #visibility const #signature: ::cukiln::Signature = unsafe {
            #scope
            ::cukiln::__private::SignatureParts::new(__CUKILN_ENTRY_PREFIX, #suffix, [#(#arguments),*])
                .signature()
        };
    }
}

/// The items that a launcher needs, and an expression for its descriptor's header.
fn header(home: Home, kernel: &Kernel) -> (TokenStream, TokenStream) {
    if !kernel.is_generic() {
        let holder = static_name(kernel);
        return (TokenStream::new(), quote!(#holder));
    }
    let Descriptor { functions, value } = Descriptor::of(home, kernel);
    let generics = instance_generics(kernel);
    let (declare, apply, where_clause) = generics.split_for_impl();
    let turbofish = apply.as_turbofish();
    let scope = home.scope();
    let items = quote! {
        #scope
        #functions

        // If this were inlined, the descriptor could be copied into a crate that does not
        // instantiate the entry.
        #[inline(never)]
        fn __cukiln_descriptor #declare() -> &'static ::cukiln::__private::KernelHeader #where_clause {
            &const { &#value }.header
        }
    };
    (items, quote!(__cukiln_descriptor #turbofish()))
}

pub(crate) fn method(home: Home, kernel: &Kernel) -> TokenStream {
    let Kernel { name, visibility, cfgs, docs, .. } = kernel;
    let generics = launcher_generics(kernel);
    let (declare, _, where_clause) = generics.split_for_impl();
    // It must not hide the kernel's function.
    let config = Ident::new(if name == "config" { "shape" } else { "config" }, Span::mixed_site());
    let inputs = kernel.arguments().map(|Parameter { name, kind, ty }| match kind {
        Kind::Value => quote!(#name: #ty),
        Kind::GridConstant => quote!(#name: &#ty),
        Kind::Slice => quote!(mut #name: impl ::cukiln::SliceArg<#ty>),
        Kind::Disjoint => quote!(#name: &mut impl ::cukiln::SliceArgMut<#ty>),
        Kind::View | Kind::TensorMap => quote!(mut #name: impl ::cukiln::ViewArg<#ty>),
        Kind::Shared | Kind::DynamicShared => quote!(#name: ::core::primitive::usize),
    });
    let preparations = kernel.arguments().map(|Parameter { name, kind, ty }| match kind {
        Kind::View | Kind::TensorMap => {
            quote!(let #name = ::cukiln::__private::Launcher::lend::<#ty, _>(&self.0, &mut #name)?;)
        }
        Kind::DynamicShared => quote! {
            let mut #config = #config;
            let #name = ::cukiln::__private::reserve_shared::<#ty>(&mut #config, #name);
        },
        _ => TokenStream::new(),
    });
    // Each call is by its path, as a method of the user's traits could come first.
    let units = kernel.arguments().map(|_| quote!(()));
    let start = quote!(&mut ::cukiln::__private::Launcher::start(&self.0, [#(#units),*]));
    let launch = kernel.arguments().fold(start, |launch, Parameter { name, kind, .. }| {
        let (method, argument) = match kind {
            Kind::View | Kind::TensorMap => (quote!(view), quote!(&#name)),
            Kind::Value | Kind::Shared | Kind::DynamicShared => (quote!(value), quote!(&#name)),
            Kind::GridConstant => (quote!(value), quote!(#name)),
            Kind::Slice => (quote!(slice), quote!(&mut #name)),
            Kind::Disjoint => (quote!(slice), quote!(#name)),
        };
        quote!(::cukiln::__private::Launch::#method(#launch, #argument))
    });
    let unsafety = kernel.is_unsafe.then(|| quote!(unsafe));
    let summary = format!("Launches the kernel `{}`.\n", name.unraw());
    let text = name.unraw().to_string();
    // Launchers never run in the device pass. A generic kernel's is kept because it instantiates the
    // kernel; the others are left out to save compile time.
    let body = if std::env::var_os("CUKILN_DEVICE_PASS").is_some() && !kernel.is_generic() {
        quote!(::cukiln::__private::left_out())
    } else {
        let ((items, header), index) = (header(home, kernel), home.index(kernel));
        let launched = Ident::new("__cukiln_result", Span::mixed_site());
        quote! {
            #items
            #(#preparations)*
            // A statement, so that its temporaries go before the views that they borrow.
            let #launched = unsafe { ::cukiln::__private::Launch::launch(#launch, #index, #text, #header, #config) };
            #launched
        }
    };
    quote! {
        #(#cfgs)*
        #[doc = #summary]
        #(#docs)*
        #visibility #unsafety fn #name #declare(
            &self,
            #config: ::cukiln::LaunchConfig,
            #(#inputs),*
        ) -> ::core::result::Result<(), ::cukiln::Error> #where_clause {
            #body
        }
    }
}
