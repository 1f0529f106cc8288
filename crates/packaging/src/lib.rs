//! The stages that package device code, and need neither LLVM nor a CUDA toolkit.
//!
//! This API is not stable.

pub mod anchor;
pub mod pack;
pub mod sidecar;
