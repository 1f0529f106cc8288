//! Which crates the kernels reach, so that a build system need compile no others to bitcode.

use std::collections::BTreeSet;

use super::boundary;
use crate::llvm::Module;
use crate::symbol;

/// Comes before a symbol whose name does not say which crate may define it, as with `#[no_mangle]`.
pub const PLAIN_SYMBOL: &str = "extern ";

/// The names of the crates that have a part in `module` or may define what it lacks, and the plain
/// symbols that it lacks.
///
/// It relies on v0 symbols in all of them but the standard library.
pub(super) fn crates(module: &Module<'_>) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for global in module.globals() {
        let name = global.name();
        names.extend(symbol::crates_in(&name));
        if !global.is_declaration() || !boundary::may_be_defined(global) {
            continue;
        }
        if let Some((_, instantiator)) = symbol::split_instance(&name) {
            names.extend(symbol::defining_crate(&format!("_R{instantiator}")));
        }
        if symbol::demangle(&name) == name {
            names.insert(format!("{PLAIN_SYMBOL}{name}"));
        }
    }
    names
}
