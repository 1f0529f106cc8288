//! Puts the library's device runtime in the place of the standard library's allocator, printing and
//! panics.

use super::sources::Sources;
use crate::error::Error;
use crate::llvm::{Function, Module};
use crate::symbol::{self, RUNTIME};

/// Each function of the standard library, and the one in the runtime that has its signature.
const ALWAYS: [(&str, &str); 8] = [
    ("__rustc::__rust_alloc", "heap::allocate"),
    ("__rustc::__rust_alloc_zeroed", "heap::allocate_zeroed"),
    ("__rustc::__rust_dealloc", "heap::deallocate"),
    ("__rustc::__rust_realloc", "heap::reallocate"),
    ("__rustc::__rust_no_alloc_shim_is_unstable_v2", "heap::is_linked"),
    ("alloc::alloc::handle_alloc_error", "panic::out_of_heap"),
    ("std::io::stdio::_print", "print::to_output"),
    ("std::io::stdio::_eprint", "print::to_error"),
];

const WITH_PANIC_REPORTS: [(&str, &str); 3] = [
    ("core::panicking::panic_fmt", "panic::formatted"),
    ("core::panicking::panic_nounwind_fmt", "panic::without_unwinding"),
    ("std::panicking::begin_panic::<&str>", "panic::literal"),
];

/// Takes only a `&Location`.
pub(super) fn panic_at<'m>(module: &'m Module<'m>) -> Function<'m> {
    let ty = module.context().procedure_type(&[module.context().pointer_type()]);
    module.declare(&format!("{RUNTIME}panic::at"), ty)
}

/// The path of the function that stands for the one at `path`. [`resolve`] finds its symbol.
pub(super) fn replacement(path: &str, reports_panics: bool) -> Option<String> {
    let mut rows = ALWAYS.iter().chain(WITH_PANIC_REPORTS.iter().filter(|_| reports_panics));
    rows.find(|(host, _)| *host == path).map(|(_, own)| format!("{RUNTIME}{own}"))
}

/// Gives each declaration that [`replacement`] named its symbol in the library, so that a link
/// defines it.
pub(super) fn resolve(
    module: &mut Module<'_>,
    sources: &Sources<'_>,
    is_wanted: impl Fn(Function<'_>) -> bool,
) -> Result<(), Error> {
    let mut symbols = Vec::new();
    for function in module.declarations() {
        let path = function.name();
        if !path.starts_with(RUNTIME) || !is_wanted(function) {
            continue;
        }
        let last = path.rsplit(':').next().unwrap_or_default();
        let is_it = |name: &str| name.ends_with(last) && symbol::demangle(name) == path;
        let found = sources.find_function(module.context(), "cukiln", is_it)?;
        let Some((name, ty)) = found else {
            return Err(Error::BadInput(format!(
                "the bitcode of the cukiln crate lacks `{path}`; use the same version of cukiln's crate and tools"
            )));
        };
        if ty != function.value_type().to_string() {
            return Err(Error::BadInput(format!(
                "this Rust's standard library needs another signature than `{path}` has; use a newer cukiln"
            )));
        }
        symbols.push((path, name));
    }
    module.replace_globals(|module| {
        let pairs = symbols.iter().filter_map(|(path, name)| {
            let declared = module.function(path)?;
            Some((declared.global(), module.declare(name, declared.function_type()).global()))
        });
        pairs.collect()
    });
    Ok(())
}
