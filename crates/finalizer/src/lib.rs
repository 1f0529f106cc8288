//! Links device code to a cubin or PTX, and checks that no kernel was lost.
//!
//! The build tools call [`finalize`] and programs call [`load`]. This crate is an implementation
//! detail of `cukiln` and its tools; its API is not stable.

mod alignment;
mod cache;
mod diagnostics;
mod error;
mod link;
pub mod load;
mod nvidia;
mod plan;
mod stack;
mod toolkit;

pub use cache::Cache;
pub use error::Error;
pub use link::{Finalized, Link, finalize};
pub use toolkit::{Tool, Toolkit};
