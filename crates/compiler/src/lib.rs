//! Lifts kernels out of rustc's host bitcode and lowers them to PTX.
//!
//! This crate is an implementation detail of cukiln's tools. docs/architecture.md maps its folders.

// A handle hashes by its address alone, whatever its module holds.
#![allow(clippy::mutable_key_type)]

mod analysis;
pub mod check;
mod constant;
mod crash;
mod debugging;
mod error;
pub mod extract;
mod finding;
mod fusion;
mod host;
mod host_service;
mod llvm;
pub mod lower;
pub mod occupancy;
mod parameters;
mod ptx_lines;
mod shard;
mod symbol;
mod target;

pub use self::error::Error;
pub use self::finding::{Excerpt, Finding, Findings};
pub use self::host::compile_for_host;
pub use self::llvm::Llvm;
pub use self::ptx_lines::place_in_ptx;
