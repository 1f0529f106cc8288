//! The symbols that cukiln gives to kernels, globals and bundles, and the names of its warnings. This
//! API is not stable.
//!
//! The macros need them too. They stand apart from `cukiln_formats`, which re-exports them, so that
//! a build does not compile that crate and its dependencies a second time for the macros.

pub mod cliff_names;
pub mod entry_name;
pub mod python;

/// The symbol that ties the `#[cuda_module]`s of the crate `crate_id` to its bundle.
///
/// The id is written in hex, so that no two ids share a symbol, not even `a-b` and `a_b`.
pub fn anchor_symbol(crate_id: &str) -> String {
    let hex: String = crate_id.bytes().map(|byte| format!("{byte:02x}")).collect();
    format!("__cukiln_anchor_{hex}")
}
