//! Where device code ends: at intrinsics, at panics, and at what only the host has.

use cukiln_catalog as catalog;

use super::runtime;
use crate::error::Error;
use crate::host_service::host_service;
use crate::llvm::{Function, Global, Linkage, Module};
use crate::symbol::{self, EXTERN_CALL, INLINE_PTX, KERNEL_NAME, UNROLL};

/// Whether `lower` replaces the function at `path`, or its calls.
fn is_lowered(path: &str) -> bool {
    [INLINE_PTX, EXTERN_CALL, UNROLL, KERNEL_NAME].contains(&path) || catalog::find(path).is_some()
}

/// Whether to look for a definition of this declaration.
pub(super) fn may_be_defined(global: Global<'_>) -> bool {
    let Some(function) = global.as_function() else {
        return global.as_variable().is_some_and(|variable| !variable.is_thread_local());
    };
    let path = symbol::demangle(&function.name());
    !function.is_llvm_intrinsic() && !is_lowered(&path) && host_service(&path).is_none()
}

enum Panic {
    /// Its last parameter is the `&Location`.
    Located,
    Bare,
}

/// Whether a function is one of the standard library's that end in a panic or an abort.
fn as_panic(function: Function<'_>, path: &str, reports_panics: bool) -> Option<Panic> {
    const LOCATED: [&str; 2] = ["std::panicking::begin_panic::<", "std::panic::panic_any::<"];
    // The last leads to `handle_alloc_error`, which the device runtime reports.
    const NOT_PANICS: [&str; 5] = [
        "core::hint::",
        "core::ops::",
        "core::intrinsics::",
        "std::process::exit",
        "alloc::raw_vec::handle_error",
    ];
    let starts_with_any =
        |prefixes: &[&str]| prefixes.iter().any(|prefix| path.starts_with(prefix));
    if !function.has_attribute("noreturn")
        || !starts_with_any(&["core::", "alloc::", "std::"])
        || starts_with_any(&NOT_PANICS)
    {
        None
    } else if !reports_panics {
        Some(Panic::Bare)
    } else if LOCATED.iter().any(|it| path.starts_with(it)) && path.ends_with('>') {
        Some(Panic::Located)
    } else {
        // The panics of `core` and `alloc` keep their bodies, which lead to the device runtime's.
        path.starts_with("std::").then_some(Panic::Bare)
    }
}

/// Removes unwinding and the bodies behind each boundary, then all that only they referred to.
pub(super) fn cut(module: &mut Module<'_>, reports_panics: bool) -> Result<(), Error> {
    module.resolve_aliases();
    module.run("function(lower-invoke,unreachableblockelim)", None)?;
    module.replace_globals(|module| {
        let functions = module.functions().into_iter();
        let pairs = functions.filter_map(|function| {
            function.drop_personality();
            function.use_c_convention();
            Some((function.global(), replacement(function, reports_panics)?.global()))
        });
        pairs.collect()
    });
    module.calls().into_iter().for_each(|call| call.use_c_convention());
    module.run("globaldce", None)
}

/// The stub or the declaration that stands for a function at a boundary.
fn replacement(function: Function<'_>, reports_panics: bool) -> Option<Function<'_>> {
    let (module, name, ty) = (function.module(), function.name(), function.function_type());
    let path = symbol::stable_path(&name);
    let take_name = || {
        function.rename("");
        module.declare(&name, ty)
    };
    if let Some(own) = runtime::replacement(&path, reports_panics) {
        Some(module.declare(&own, ty))
    } else if let Some(panic) = as_panic(function, &path, reports_panics) {
        let stub = take_name();
        define_trap(stub, &panic);
        Some(stub)
    } else if is_lowered(&path) && name != path {
        // Each crate has its own copy of an inline function; this makes them one.
        Some(module.declare(&path, ty))
    } else {
        (host_service(&path).is_some() && !function.is_declaration()).then(take_name)
    }
}

/// A trap, never a bare `unreachable`: the optimiser would delete the check that leads to that.
fn define_trap(stub: Function<'_>, panic: &Panic) {
    let (module, body) = (stub.module(), stub.define_as_unreachable());
    let context = module.context();
    if let (Panic::Located, Some(location)) = (panic, stub.parameters().last()) {
        body.call(runtime::panic_at(module), &[location.value()]);
    }
    body.call(module.declare("llvm.trap", context.procedure_type(&[])), &[]);
    stub.set_linkage(Linkage::LinkOnceOdr);
    stub.add_attribute("alwaysinline");
}
