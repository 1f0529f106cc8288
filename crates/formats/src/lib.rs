//! Defines the files and sections that cukiln's stages exchange. `cukiln_io` reads and writes them.
//!
//! This crate is an implementation detail of `cukiln` and its tools. The formats are stable; this
//! API is not.

pub mod arch;
pub mod bundle;
pub mod cubin;
pub mod descriptor;
pub mod digest;
pub mod entry_name;
pub mod inventory;
pub mod json;
pub mod manifest;
pub mod module;
pub mod ptx;
pub mod section;
pub mod sidecar;
pub mod signature;
pub mod stage;
pub mod text;

/// The symbol that ties the `#[cuda_module]`s of the crate `crate_id` to its bundle.
///
/// Hex keeps every pair of ids apart, `a-b` and `a_b` included.
pub fn anchor_symbol(crate_id: &str) -> String {
    let hex: String = crate_id.bytes().map(|byte| format!("{byte:02x}")).collect();
    format!("__cukiln_anchor_{hex}")
}
