//! Decides which functions a debug build leaves unoptimised, with their variables in memory.
//!
//! They are those of the chosen crates. All others are optimised as ever: the library and many
//! dependencies can run on a GPU only once their constants are folded.

use crate::llvm::{Function, Module};
use crate::symbol::{self, BODY_PREFIX, PROBES_ATTRIBUTE};

/// The string attribute of such a function.
const ATTRIBUTE: &str = "cukiln-debug";

/// A dependency that probes the CPU never is: only its optimised code shows that its static is a cache.
pub(crate) fn is_debugged(function: Function<'_>) -> bool {
    function.string_attribute(ATTRIBUTE).is_some()
        && function.string_attribute(PROBES_ATTRIBUTE).is_none()
}

/// Whether it is the function that `ptx_asm!` defines, whose immediates must be folded into its text.
pub(crate) fn holds_inline_ptx(function: Function<'_>) -> bool {
    let path = symbol::demangle(&function.name());
    let own = symbol::path_of(&path).rsplit_once("::__cukiln_ptx");
    own.is_some_and(|(_, rest)| rest.is_empty() || rest.starts_with("::<"))
}

/// The names of the chosen crates.
pub(crate) struct DebugCrates(Vec<String>);

impl DebugCrates {
    /// `*` stands for `kernel_crates`.
    pub(crate) fn new(names: &[String], kernel_crates: &[String]) -> Self {
        let expand = |name: &String| match name.as_str() {
            "*" => kernel_crates.to_vec(),
            _ => vec![name.replace('-', "_")],
        };
        Self(names.iter().flat_map(expand).filter(|name| name != "cukiln").collect())
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.0.iter().any(|it| it == name)
    }

    /// The functions must still have rustc's symbols. Those that are `probing` the CPU stay optimised, so that
    /// their caches fold.
    pub(crate) fn label<'m>(&self, module: &'m Module<'m>, probing: &[Function<'m>]) {
        for function in module.definitions().into_iter().filter(|it| !probing.contains(it)) {
            let name = function.name();
            // The symbol of a `#[no_mangle]` function names no crate.
            let home = symbol::defining_crate(&name).or_else(|| function.crate_name());
            let is_generated = name.starts_with(BODY_PREFIX) || holds_inline_ptx(function);
            if home.is_some_and(|home| self.has(&home)) && !is_generated {
                function.set_string_attribute(ATTRIBUTE, "");
            }
        }
    }
}
