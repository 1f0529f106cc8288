//! What kernels call.
//!
//! A function marked `#[inline(never)]` is an intrinsic: its body serves the CPU executor, and
//! codegen replaces it with the catalog's lowering. Codegen finds each by its path.

pub mod arch;
pub mod async_copy;
pub mod atomic;
pub mod bf16x2;
pub mod block;
pub(crate) mod disjoint;
pub mod f16x2;
pub mod fence;
pub mod float;
pub(crate) mod foreign;
pub(crate) mod globals;
pub mod hint;
mod layout;
mod meeting;
pub(crate) mod memory;
mod packed;
pub(crate) mod parts;
pub(crate) mod phases;
pub(crate) mod printf;
mod ranks;
pub mod runtime;
pub(crate) mod shared;
mod shuffle;
mod sorting;
pub mod thread;
pub mod vector;
pub mod warp;
mod warp_collectives;
pub mod wmma;
