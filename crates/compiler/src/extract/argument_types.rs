//! Refuses arguments that hold a reference or a function pointer, which would point into the host.
//!
//! No trait bound rules those out, so this reads each resolved type from the debug info.

use super::kernels::Found;
use crate::error::Error;
use crate::llvm::{DebugType, DebugTypeKind, Module};

pub(super) fn check(module: &Module<'_>, found: &[Found<'_>]) -> Result<(), Error> {
    let mut findings = Vec::new();
    for found @ Found { kernel, probe: (probe, _), .. } in found {
        let types = module.function(probe).and_then(DebugType::parameters_of);
        let types = types.filter(|types| types.len() == kernel.arguments.len()).ok_or_else(|| {
            let name = &kernel.name;
            Error::BadInput(format!("`{name}` has no type information; the device pass of a kernel crate needs -Cdebuginfo=2"))
        })?;
        for (argument, pointer) in kernel.arguments.iter().zip(types) {
            let mut report = |place: &str, ty: &str| {
                findings.push(found.finding(
                    format!("would get a host address: `{place}` is a `{ty}`"),
                    "pass the data itself, by value or in a buffer; in a closure, capture a copy",
                ));
            };
            pointer.parts().into_iter().for_each(|ty| visit(ty, &argument.name, &mut report));
        }
    }
    Error::refuse_if_any(findings)
}

fn visit(ty: DebugType<'_>, place: &str, report: &mut impl FnMut(&str, &str)) {
    let name = ty.name();
    // rustc describes a function item, which has no size, as a pointer.
    if !ty.has_size() || name.starts_with('*') {
        return;
    }
    if name.starts_with('&') || ty.kind() == DebugTypeKind::Pointer || hides_address(ty) {
        return report(place, &name);
    }
    let field = name.trim_start_matches("_ref__").trim_start_matches("__");
    let place = if ty.kind() == DebugTypeKind::Member && !field.is_empty() {
        format!("{place}.{field}")
    } else {
        place.to_owned()
    };
    ty.parts().into_iter().for_each(|part| visit(part, &place, report));
}

/// Whether a type of the standard library has a raw pointer of its own, as `Location` and
/// `fmt::Arguments` do, through which its safe methods read. The user's pointer, in an `Option` or a
/// `NonNull`, shows in the type's name.
fn hides_address(ty: DebugType<'_>) -> bool {
    let is_pointer =
        |name: &str| ["*const ", "*mut ", "NonNull<"].iter().any(|it| name.contains(it));
    let has_pointer = |ty| fields(ty).any(|field| field.has_size() && is_pointer(&field.name()));
    // `IoSlice` keeps its pointer in a struct of the C library's.
    let has_c_pointer = |field: DebugType<'_>| {
        field.crate_name().is_some_and(|it| it == "libc")
            && fields(field).any(|it| is_pointer(&it.name()))
    };
    let name = ty.name();
    // An enum's variant is a struct too, whose name has no type arguments.
    ty.crate_name().is_some_and(|it| ["core", "alloc", "std"].contains(&&*it))
        && !ty.is_nested()
        && !is_pointer(&name)
        && (has_pointer(ty) || !name.contains('<') && fields(ty).any(has_c_pointer))
}

fn fields(ty: DebugType<'_>) -> impl Iterator<Item = DebugType<'_>> {
    ty.parts().into_iter().flat_map(DebugType::parts)
}
