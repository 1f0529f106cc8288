//! What kernels call.
//!
//! A function marked `#[inline(never)]` is an intrinsic: its body serves the CPU executor, and
//! codegen replaces it with the catalog's lowering. Codegen finds each by its path.

pub mod arch;
pub mod async_copy;
pub mod atomic;
pub mod bf16x2;
pub(crate) mod disjoint;
pub mod f16x2;
pub mod fence;
pub mod float;
pub(crate) mod foreign;
pub(crate) mod globals;
pub mod hint;
pub(crate) mod memory;
mod packed;
pub(crate) mod panic;
pub(crate) mod printf;
pub(crate) mod shared;
pub mod thread;
pub mod vector;
pub mod warp;
pub mod wmma;
