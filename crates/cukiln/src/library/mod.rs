//! What kernels call.
//!
//! A function marked `#[inline(never)]` is an intrinsic: its body serves the CPU executor, and
//! codegen replaces it with the catalog's lowering. Codegen finds each by its path.

pub mod arch;
pub mod async_copy;
pub mod atomic;
pub mod barrier;
pub mod bf16x2;
pub mod block;
pub mod cluster;
pub(crate) mod disjoint;
pub mod f16x2;
pub mod fence;
pub mod float;
pub(crate) mod foreign;
pub mod fp8;
pub(crate) mod globals;
pub mod grid;
pub mod hint;
mod layout;
pub mod mbarrier;
mod meeting;
pub(crate) mod memory;
mod packed;
pub(crate) mod parts;
pub(crate) mod phases;
pub mod pipeline;
pub(crate) mod printf;
mod ranks;
pub mod runtime;
pub(crate) mod shared;
mod shuffle;
mod sorting;
pub mod thread;
pub mod tile;
pub(crate) mod tma;
pub mod vector;
pub mod warp;
mod warp_collectives;
pub mod warpgroup;
pub mod wgmma;
pub mod wmma;
