//! Where device code ends: at intrinsics, at panics, and at what only the host has.

use cukiln_catalog as catalog;

use crate::Error;
use crate::llvm::{Kind, Linkage, Module, Opcode, Value};
use crate::symbol::{self, EXTERN_CALL, INLINE_PTX, PANIC, UNROLL};

/// What the operating system gives the host and nothing gives a GPU.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum HostService {
    Heap,
    Io,
    ThreadLocal,
}

/// The service that the function at `path` is the way into.
pub(crate) fn host_service(path: &str) -> Option<HostService> {
    const HEAP: [&str; 6] = ["malloc", "calloc", "realloc", "free", "posix_memalign", "mmap"];
    const IO: [&str; 11] = [
        "std::io::stdio::",
        "std::fs::",
        "std::net::tcp::",
        "std::net::udp::",
        "std::env::",
        "std::process::",
        "std::thread::",
        "std::time::",
        "std::os::",
        "std::sys::",
        "std::backtrace::",
    ];
    let owner = symbol::owner(path);
    let is_allocator =
        path.strip_prefix("__rustc::__rust_").is_some_and(|name| name.contains("alloc"));
    if is_allocator || HEAP.contains(&path) {
        Some(HostService::Heap)
    } else if owner.starts_with("std::sys::thread_local::") {
        Some(HostService::ThreadLocal)
    } else if owner.starts_with("std::thread::local::") {
        // It leads to the variable itself, which has the name that the user knows.
        None
    } else {
        IO.iter().any(|prefix| owner.starts_with(prefix)).then_some(HostService::Io)
    }
}

/// Whether `lower` replaces the function at `path`, or its calls.
fn is_lowered(path: &str) -> bool {
    [INLINE_PTX, EXTERN_CALL, UNROLL].contains(&path) || catalog::find(path).is_some()
}

/// Whether to look for a definition of this declaration.
pub(super) fn may_be_defined(global: Value) -> bool {
    let path = symbol::demangle(&global.name());
    match global.kind() {
        Kind::FUNCTION => {
            !path.starts_with("llvm.") && !is_lowered(&path) && host_service(&path).is_none()
        }
        _ => !global.is_thread_local(),
    }
}

enum Panic {
    /// Its last parameter is the `&Location`.
    Located,
    Bare,
}

/// Whether a function is one of the standard library's that end in a panic or an abort.
fn as_panic(function: Value, path: &str, line_info: bool) -> Option<Panic> {
    const LOCATED: [&str; 3] = [
        "core::panicking::panic_fmt",
        "core::panicking::panic_nounwind_fmt",
        "std::panicking::begin_panic",
    ];
    const NOT_PANICS: [&str; 4] =
        ["core::hint::", "core::ops::", "core::intrinsics::", "std::process::exit"];
    let starts_with_any =
        |prefixes: &[&str]| prefixes.iter().any(|prefix| path.starts_with(prefix));
    if !function.has_attribute("noreturn")
        || !starts_with_any(&["core::", "alloc::", "std::"])
        || starts_with_any(&NOT_PANICS)
    {
        None
    } else if !line_info {
        Some(Panic::Bare)
    } else if LOCATED.contains(&path.split("::<").next().unwrap_or(path)) {
        Some(Panic::Located)
    } else {
        // The rest of `core` passes its location on to those.
        (!path.starts_with("core::")).then_some(Panic::Bare)
    }
}

/// Removes unwinding and the bodies behind each boundary, then all that only they referred to.
pub(super) fn cut(module: &Module<'_>, line_info: bool) -> Result<(), Error> {
    for alias in module.aliases() {
        alias.redirect_uses(alias.operand(0));
    }
    module.run("function(lower-invoke,unreachableblockelim)", None)?;
    for function in module.functions() {
        function.drop_personality();
        function.use_c_convention();
        let (name, ty) = (function.name(), function.value_type());
        let path = symbol::stable_path(&name);
        if let Some(panic) = as_panic(function, &path, line_info) {
            function.rename("");
            let stub = module.declare(&name, ty);
            define_trap(module, stub, &panic);
            function.replace_with(stub);
        } else if is_lowered(&path) && name != path {
            // Each crate has its own copy of an inline function; this makes them one.
            function.replace_with(module.declare(&path, ty));
        } else if host_service(&path).is_some() && !function.is_declaration() {
            function.rename("");
            function.replace_with(module.declare(&name, ty));
        }
    }
    module
        .instructions()
        .filter(|instruction| instruction.opcode() == Opcode::CALL)
        .for_each(Value::use_c_convention);
    module.run("globaldce", None)
}

/// A trap, never a bare `unreachable`: the optimiser would delete the check that leads to that.
fn define_trap(module: &Module<'_>, stub: Value, panic: &Panic) {
    let end = stub.define_as_unreachable();
    if let (Panic::Located, Some(location)) = (panic, stub.parameters().last()) {
        end.insert_call_before(
            module.declare(PANIC, module.procedure_type(&[module.pointer_type()])),
            &[location],
        );
    }
    end.insert_call_before(module.declare("llvm.trap", module.procedure_type(&[])), &[]);
    stub.set_linkage(Linkage::LINK_ONCE_ODR);
    stub.add_attribute("alwaysinline");
}
