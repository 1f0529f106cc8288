//! Reads a `#[kernel]` function, and refuses what cannot be launched.

use quote::ToTokens;
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, FnArg, GenericArgument, Ident, ItemFn, Pat, PatType, Token, Type};

use crate::launch_attributes::LaunchAttributes;
use crate::{attributes, cliffs, view};

/// Each has a bit in the key of a phase.
const MAX_SHARED: usize = 32;

const TENSOR_MAPS: [&str; 2] = ["TensorMap", "TensorMapMut"];

/// The attributes of a kernel's function.
pub(crate) const ATTRIBUTES: [&str; 8] = [
    "kernel",
    "launch_bounds",
    "needs_cc",
    "heap",
    "cliffs",
    "cluster_launch",
    "cooperative_launch",
    "dependent_launch",
];

/// How a kernel takes an argument. The macro goes by the type's syntax, and rustc confirms that when
/// it type-checks the generated entry.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Value,
    GridConstant,
    Slice,
    Disjoint,
    View,
    /// A reference to a view, which is read in place as a grid constant is.
    TensorMap,
    /// `SharedMemory` of a fixed size, for which the launcher takes nothing.
    Shared,
    /// `SharedMemory<[T]>`, for which it takes a length.
    DynamicShared,
}

pub(crate) struct Parameter {
    pub(crate) name: Ident,
    pub(crate) kind: Kind,
    /// The value's type, the slice's element type, or what fixed shared memory holds.
    pub(crate) ty: Type,
}

pub(crate) struct Kernel {
    pub(crate) name: Ident,
    pub(crate) visibility: syn::Visibility,
    pub(crate) cfgs: Vec<Attribute>,
    pub(crate) docs: Vec<Attribute>,
    pub(crate) is_unsafe: bool,
    pub(crate) generics: syn::Generics,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) needs_cc: u32,
    pub(crate) has_heap: bool,
    /// What `#[cliffs]` adds to the descriptor.
    pub(crate) cliff_levels: Vec<String>,
    /// The arguments of `#[launch_bounds]`: `max_threads` and, if given, `min_blocks`.
    pub(crate) launch_bounds: Vec<Expr>,
    pub(crate) launch: LaunchAttributes,
}

pub(crate) fn error<T>(place: impl ToTokens, message: &str) -> syn::Result<T> {
    Err(syn::Error::new_spanned(place, message))
}

impl Kernel {
    /// The kernel that `function` is, if it is one. Removes the helper attributes either way.
    pub(crate) fn take_from(function: &mut ItemFn) -> syn::Result<Option<Self>> {
        let [mark, bounds, needs_cc, heap, levels, cluster, cooperative, dependent] =
            ATTRIBUTES.map(|name| attributes::take(&mut function.attrs, name));
        let take_marks = |input: &mut FnArg| match input {
            FnArg::Typed(input) => {
                let [in_place, view] =
                    ["grid_constant", "view"].map(|name| attributes::take(&mut input.attrs, name));
                Ok([in_place?, view?])
            }
            FnArg::Receiver(_) => Ok([None, None]),
        };
        let marks: Vec<syn::Result<_>> = function.sig.inputs.iter_mut().map(take_marks).collect();
        let (bounds, needs_cc, heap, levels) = (bounds?, needs_cc?, heap?, levels?);
        let launch = [cluster?, cooperative?, dependent?];
        let Some(mark) = mark? else {
            let on_parameter = marks.into_iter().flatten().flatten().flatten().next();
            return match bounds
                .or(needs_cc)
                .or(heap)
                .or(levels)
                .or(launch.into_iter().flatten().next())
                .or(on_parameter)
            {
                Some(stray) => error(stray, "this attribute needs #[kernel] on its function"),
                None => Ok(None),
            };
        };
        if mark.meta.require_path_only().is_err() {
            return error(mark, "#[kernel] takes no arguments");
        }
        if let Some(heap) = heap.as_ref().filter(|it| it.meta.require_path_only().is_err()) {
            return error(heap, "#[heap] takes no arguments; Device::set_heap_size gives its size");
        }
        let signature = &function.sig;
        check_signature(signature)?;
        let parameters =
            marks.into_iter().enumerate().map(|(index, marks)| match &signature.inputs[index] {
                FnArg::Typed(input) => {
                    Parameter::new(index, input, marks?.map(|mark| mark.is_some()))
                }
                receiver => error(receiver, "a kernel has no `self`"),
            });
        let is_unsafe = matches!(signature.safety, syn::Safety::Unsafe(_));
        let kernel = Self {
            name: signature.ident.clone(),
            visibility: function.vis.clone(),
            cfgs: attributes::cfgs(&function.attrs),
            docs: function
                .attrs
                .iter()
                .filter(|attribute| attribute.path().is_ident("doc"))
                .cloned()
                .collect(),
            is_unsafe,
            launch: LaunchAttributes::new(launch, is_unsafe)?,
            generics: signature.generics.clone(),
            parameters: parameters.collect::<syn::Result<_>>()?,
            needs_cc: needs_cc.map_or(Ok(0), |claim| claim.parse_args_with(attributes::claim))?,
            has_heap: heap.is_some(),
            cliff_levels: levels.as_ref().map_or(Ok(Vec::new()), cliffs::descriptor_lines)?,
            launch_bounds: bounds.as_ref().map_or(Ok(Vec::new()), launch_bounds)?,
        };
        if let Some(extra) = kernel.parameters.iter().filter(|it| it.is_shared()).nth(MAX_SHARED) {
            return error(&extra.name, "a kernel has at most 32 SharedMemory parameters");
        }
        // However large the kernel is, it must be inlined into its entry: only there can LLVM infer
        // each argument's address space.
        if !function.attrs.iter().any(|attribute| attribute.path().is_ident("inline")) {
            function.attrs.push(syn::parse_quote!(#[inline(always)]));
        }
        Ok(Some(kernel))
    }

    /// The parameters that a launch passes something for.
    pub(crate) fn arguments(&self) -> impl Iterator<Item = &Parameter> + Clone {
        self.parameters.iter().filter(|parameter| parameter.kind != Kind::Shared)
    }

    /// Whether it has type or const parameters.
    pub(crate) fn is_generic(&self) -> bool {
        self.generics.params.len() > self.generics.lifetimes().count()
    }
}

fn check_signature(signature: &syn::Signature) -> syn::Result<()> {
    if signature.ident.unraw() == "load" {
        return error(
            &signature.ident,
            "#[cuda_module] defines `load`; give this kernel another name",
        );
    }
    if let Some(token) = signature.asyncness {
        return error(token, "a kernel cannot be async");
    }
    if let Some(abi) = &signature.abi {
        return error(abi, "a kernel has no calling convention to choose; remove this");
    }
    match &signature.output {
        syn::ReturnType::Type(_, ty) if !matches!(&**ty, Type::Tuple(unit) if unit.elems.is_empty()) => {
            error(ty, "a kernel returns nothing; write its results to a DisjointSlice")
        }
        _ => Ok(()),
    }
}

fn launch_bounds(attribute: &Attribute) -> syn::Result<Vec<Expr>> {
    match attribute.parse_args_with(Punctuated::<Expr, Token![,]>::parse_terminated) {
        Ok(numbers) if (1..=2).contains(&numbers.len()) => Ok(numbers.into_iter().collect()),
        _ => error(
            attribute,
            "write #[launch_bounds(max_threads)] or #[launch_bounds(max_threads, min_blocks)]",
        ),
    }
}

/// A type without the groups and parentheses that macros put around it.
pub(crate) fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        _ => ty,
    }
}

/// The first type argument of a type that is written with one of these names.
pub(crate) fn argument_of<'a>(names: &[&str], ty: &'a Type) -> Option<&'a Type> {
    let Type::Path(path) = ty else { return None };
    let segment =
        path.path.segments.last().filter(|last| names.iter().any(|name| last.ident == name))?;
    let syn::PathArguments::AngleBracketed(arguments) = &segment.arguments else { return None };
    arguments.args.iter().find_map(|argument| match argument {
        GenericArgument::Type(element) => Some(element),
        _ => None,
    })
}

impl Parameter {
    pub(crate) fn is_shared(&self) -> bool {
        matches!(self.kind, Kind::Shared | Kind::DynamicShared)
    }

    fn new(index: usize, input: &PatType, [in_place, is_view]: [bool; 2]) -> syn::Result<Self> {
        if let Some(cfg) = attributes::cfgs(&input.attrs).first() {
            return error(
                cfg,
                "a kernel's argument cannot be conditional; put the cfg on the kernel",
            );
        }
        let name = match &*input.pat {
            Pat::Ident(pattern) => pattern.ident.clone(),
            _ => quote::format_ident!("_{index}"),
        };
        let ty = bare(&input.ty);
        if !in_place && (is_view || argument_of(&["DisjointChunks", "DisjointTiles"], ty).is_some())
        {
            if !matches!(ty, Type::Path(_)) {
                return error(ty, "#[view] is for a struct with #[derive(View)], taken by value");
            }
            return Ok(Self { name, kind: Kind::View, ty: view::on_host(ty) });
        }
        if let Some(held) = argument_of(&["SharedMemory"], ty).filter(|_| !in_place) {
            return Ok(match bare(held) {
                Type::Slice(slice) => {
                    Self { name, kind: Kind::DynamicShared, ty: (*slice.elem).clone() }
                }
                _ => Self { name, kind: Kind::Shared, ty: held.clone() },
            });
        }
        let (kind, ty) = match ty {
            Type::Reference(reference) if reference.mutability.is_some() => {
                return error(
                    reference,
                    "every thread would hold this `&mut`; take a DisjointSlice<T>, or a slice of atomics",
                );
            }
            Type::Reference(reference)
                if reference
                    .lifetime
                    .as_ref()
                    .is_some_and(|lifetime| lifetime.ident == "static") =>
            {
                return error(
                    reference,
                    "an argument is lent only for the launch; remove `'static`",
                );
            }
            Type::Reference(reference) => match (bare(&reference.elem), in_place) {
                (Type::Slice(slice), false) => (Kind::Slice, &*slice.elem),
                (Type::Slice(_), true) => {
                    return error(
                        reference,
                        "#[grid_constant] is for `&T`; a slice is read in place already",
                    );
                }
                (target, false) if argument_of(&TENSOR_MAPS, target).is_some() => {
                    (Kind::TensorMap, target)
                }
                (target, true) => (Kind::GridConstant, target),
                (_, false) => {
                    return error(
                        reference,
                        "this would point into host memory; take it by value, or mark it #[grid_constant]",
                    );
                }
            },
            ty if in_place => {
                return error(ty, "a #[grid_constant] argument is taken by reference: `&T`");
            }
            ty => argument_of(&["DisjointSlice"], ty)
                .map_or((Kind::Value, ty), |element| (Kind::Disjoint, element)),
        };
        let mut finder = HostTypeFinder(Ok(()));
        finder.visit_type(ty);
        finder.0.map(|()| Self { name, kind, ty: ty.clone() })
    }
}

/// Finds host references, function pointers and `impl Trait` in a type's syntax. Codegen checks the
/// resolved type in full.
struct HostTypeFinder(syn::Result<()>);

impl Visit<'_> for HostTypeFinder {
    fn visit_type(&mut self, ty: &Type) {
        let problem = match ty {
            Type::Reference(_) => {
                "a reference inside a kernel's argument would point into host memory"
            }
            Type::FnPtr(_) => {
                "a function pointer would point into host code; take a closure as a type parameter"
            }
            Type::ImplTrait(_) => "a kernel cannot take `impl Trait`; name a type parameter",
            // A raw pointer does not contain its pointee, and a named type such as `PhantomData<&T>`
            // need not contain its arguments.
            Type::Ptr(_) | Type::Path(_) => return,
            _ => return visit::visit_type(self, ty),
        };
        self.0 = error(ty, problem);
    }
}
