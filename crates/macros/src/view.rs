//! `#[derive(View)]`, and the types of views as a launcher names them.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::visit::Visit;
use syn::visit_mut::VisitMut;
use syn::{
    Data, DeriveInput, Fields, GenericArgument, GenericParam, Lifetime, PathArguments, Type,
    parse_quote,
};

struct MakeStatic;

impl VisitMut for MakeStatic {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        // These bind lifetimes of their own, and with `'static` for one would be another type.
        if !matches!(ty, Type::FnPtr(_) | Type::TraitObject(_)) {
            syn::visit_mut::visit_type_mut(self, ty);
        }
    }

    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        *lifetime = Lifetime::new("'static", lifetime.span());
    }
}

/// A view's type with `'static` for its one lifetime, which a kernel may have left out.
pub(crate) fn on_host(ty: &Type) -> Type {
    let mut ty = ty.clone();
    MakeStatic.visit_type_mut(&mut ty);
    let Type::Path(path) = &mut ty else { return ty };
    match path.path.segments.last_mut().map(|last| &mut last.arguments) {
        Some(PathArguments::AngleBracketed(list))
            if !matches!(list.args.first(), Some(GenericArgument::Lifetime(_))) =>
        {
            list.args.insert(0, parse_quote!('static));
        }
        Some(none @ PathArguments::None) => {
            *none = PathArguments::AngleBracketed(parse_quote!(<'static>))
        }
        _ => {}
    }
    ty
}

/// What [`on_host`] gave, for a lifetime that rustc infers. The entry names it, so that rustc confirms
/// that the kernel takes what its launcher makes.
pub(crate) fn in_entry(on_host: &Type) -> Type {
    let mut ty = on_host.clone();
    if let Type::Path(path) = &mut ty
        && let Some(PathArguments::AngleBracketed(list)) =
            path.path.segments.last_mut().map(|it| &mut it.arguments)
    {
        list.args[0] = parse_quote!('_);
    }
    ty
}

fn borrows(ty: &Type, lifetime: &Lifetime) -> bool {
    struct Finder<'a>(&'a Lifetime, bool);
    impl Visit<'_> for Finder<'_> {
        fn visit_lifetime(&mut self, lifetime: &Lifetime) {
            self.1 |= lifetime == self.0;
        }
    }
    let mut finder = Finder(lifetime, false);
    finder.visit_type(ty);
    finder.1
}

pub(crate) fn derive(input: DeriveInput) -> syn::Result<TokenStream> {
    let DeriveInput { vis, ident: name, generics, data, .. } = &input;
    let lifetimes: Vec<_> = generics.lifetimes().map(|parameter| &parameter.lifetime).collect();
    let (Data::Struct(syn::DataStruct { fields: Fields::Named(fields), .. }), [lifetime]) =
        (data, &lifetimes[..])
    else {
        let message = "a View is a struct with named fields and one lifetime, for which it borrows its buffers";
        return Err(syn::Error::new_spanned(name, message));
    };
    let (lent, copied): (Vec<_>, Vec<_>) =
        fields.named.iter().partition(|field| borrows(&field.ty, lifetime));
    let lent_names: Vec<_> = lent.iter().map(|field| &field.ident).collect();
    let lent_types: Vec<_> = lent.iter().map(|field| &field.ty).collect();
    let copied_names: Vec<_> = copied.iter().map(|field| &field.ident).collect();
    let copied_types: Vec<_> = copied.iter().map(|field| &field.ty).collect();

    // The launcher's twin has a type parameter for each field, so that it needs none of the view's.
    let twin = format_ident!("{name}Arg");
    let parameter = |prefix: &str, count: usize| {
        (0..count).map(|index| format_ident!("{prefix}{index}")).collect()
    };
    let (buffers, values): (Vec<_>, Vec<_>) =
        (parameter("__Buffer", lent.len()), parameter("__Value", copied.len()));
    let twin_fields =
        lent.iter().chain(&copied).zip(buffers.iter().chain(&values)).map(|(field, ty)| {
            let syn::Field { vis, ident, .. } = field;
            quote!(#vis #ident: #ty)
        });

    let (declare, apply, where_clause) = generics.split_for_impl();
    let mut view: Type = parse_quote!(#name #apply);
    MakeStatic.visit_type_mut(&mut view);
    let mut host = generics.clone();
    host.params =
        host.params.into_iter().filter(|it| !matches!(it, GenericParam::Lifetime(_))).collect();
    for parameter in generics.type_params().map(|parameter| &parameter.ident) {
        host.make_where_clause().predicates.push(parse_quote!(#parameter: 'static));
    }
    let host_types: Vec<_> = lent_types.iter().map(|ty| on_host(ty)).collect();
    for (buffer, ty) in buffers.iter().zip(&host_types) {
        host.params.push(parse_quote!(#buffer: ::cukiln::ViewArg<#ty>));
    }
    MakeStatic.visit_generics_mut(&mut host);
    let (host_declare, _, host_where_clause) = host.split_for_impl();
    let doc = format!(
        "What a launcher takes for a [`{name}`]: the same fields, with buffers for those that borrow."
    );
    let [device, to] = ["device", "view"].map(|name| syn::Ident::new(name, Span::mixed_site()));
    Ok(quote! {
        #[doc = #doc]
        #[allow(dead_code, missing_docs)]
        #vis struct #twin<#(#buffers,)* #(#values,)*> {
            #(#twin_fields,)*
        }

        #[automatically_derived]
        unsafe impl #declare ::cukiln::View<#lifetime> for #name #apply #where_clause {
            type Contents = (#(<#lent_types as ::cukiln::View<#lifetime>>::Contents,)* #(#copied_types,)*);
        }

        #[automatically_derived]
        unsafe impl #host_declare ::cukiln::ViewArg<#view> for #twin<#(#buffers,)* #(#copied_types,)*> #host_where_clause {
            type Loans<'__loan> = (#(<#buffers as ::cukiln::ViewArg<#host_types>>::Loans<'__loan>,)*) where Self: '__loan;

            #[inline]
            unsafe fn lend<'__loan>(
                &'__loan mut self,
                #device: &'__loan ::cukiln::Device,
                #to: *mut #view,
            ) -> ::core::result::Result<Self::Loans<'__loan>, ::cukiln::Error> {
                unsafe {
                    #((&raw mut (*#to).#copied_names).write_unaligned(::cukiln::__private::copy_of(&self.#copied_names));)*
                    ::core::result::Result::Ok((#(
                        <#buffers as ::cukiln::ViewArg<#host_types>>::lend(&mut self.#lent_names, #device, &raw mut (*#to).#lent_names)?,
                    )*))
                }
            }
        }
    })
}
