//! Defines the files and sections that cukiln's stages exchange. `cukiln_io` reads and writes them.
//!
//! This crate is an implementation detail of `cukiln` and its tools. The formats are stable; this
//! API is not.

pub mod arch;
pub mod bundle;
pub mod claim;
pub mod cliff;
pub mod descriptor;
pub mod digest;
pub mod driver;
pub mod fatbin;
pub mod inventory;
pub mod ir;
pub mod json;
pub mod limits;
pub mod manifest;
pub mod module;
pub mod ptx;
pub mod section;
pub mod sidecar;
pub mod signature;
pub mod stage;
pub mod text;

pub use cukiln_symbols::{anchor_symbol, entry_name, python};
