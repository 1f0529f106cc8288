//! Links device code to a cubin or PTX, and checks that no kernel was lost.
//!
//! The build tools call [`finalize`] and programs call [`load`]. This crate is an implementation
//! detail of `cukiln` and its tools; its API is not stable.

mod alignment;
mod cache;
mod cliffs;
mod cuda;
mod diagnostics;
mod error;
mod fatbin;
mod finalize;
mod link;
pub mod load;
mod nvidia;
mod plan;
mod stack;
mod tool;
mod toolkit;

pub use self::diagnostics::KernelRemark;
pub use cache::Cache;
pub use error::Error;
pub use finalize::{Finalized, assemble, finalize, remarks_on, spills_in};
pub use link::Link;
pub use tool::Tool;
pub use toolkit::Toolkit;
