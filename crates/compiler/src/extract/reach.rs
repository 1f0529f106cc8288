//! Which crates the kernels reach, so that a build system need compile no others to bitcode.

use std::collections::BTreeSet;

use super::boundary;
use crate::llvm::Module;
use crate::{lower, symbol};

/// Stands for every crate.
pub const ANY_CRATE: &str = "*";

/// The names of the crates that have a part in `module`, or that may define what it lacks.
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
        // A `#[no_mangle]` name does not say whose it is.
        if symbol::demangle(&name) == name && !name.contains("::") && !lower::provides(&name) {
            names.insert(ANY_CRATE.to_owned());
        }
    }
    names
}
